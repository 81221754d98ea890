/* lib/coroutine.h, for a file that has defined saved_registers_t and goes on to define swap(). */
#include "lib/coroutine.h"

/* Holds the stack pointer of whichever side is not running. */
struct coroutine {
    _Alignas(16) saved_registers_t *other;
};

/* Pushes the registers, exchanges the stack pointer with `other`, and pops that side's. */
static void swap(coroutine_t *coroutine);

coroutine_t *coroutine_create(region_t stack, void (*entry)(void))
{
    coroutine_t *coroutine = (coroutine_t *)(stack.start + stack.bytes) - 1;
    coroutine->other = (saved_registers_t *)coroutine - 1;
    *coroutine->other = (saved_registers_t){.link = entry};
    return coroutine;
}

void coroutine_destroy(coroutine_t *coroutine)
{
    (void)coroutine;
}

void coroutine_resume(coroutine_t *coroutine)
{
    swap(coroutine);
}

void coroutine_yield(coroutine_t *self)
{
    swap(self);
}
