/* A shared library with one function, whose NAME and FACTOR the compiler is given. */
#ifndef FACTOR
#define FACTOR 1
#endif

static _Thread_local volatile int factor = FACTOR;

int NAME(int number)
{
    return factor * number;
}
