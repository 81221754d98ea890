/* A shared library with one function, whose NAME and FACTOR the compiler is given. */
static _Thread_local volatile int factor = FACTOR;

int NAME(int number)
{
    return factor * number;
}
