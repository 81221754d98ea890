/* The start and the end of a thread, which musl has in assembly. */
#define _GNU_SOURCE
#include <sched.h>
#include <stdarg.h>

#include "pthread_impl.h"

/* musl calls it for a thread, or else to spawn a process. */
int __clone(int (*run)(void *), void *stack_end, int flags, void *argument, ...)
{
    if (!(flags & CLONE_THREAD)) {
        return (int)__syscall(SYS_clone, flags);
    }
    va_list rest;
    va_start(rest, argument);
    int *id = va_arg(rest, int *);
    struct pthread *thread = va_arg(rest, struct pthread *);
    int *id_to_clear = va_arg(rest, int *);
    va_end(rest);
    uint8_t *stack = (uint8_t *)thread->stack - thread->stack_size;
    size_t bytes = ((uintptr_t)stack_end & -16) - (uintptr_t)stack;
    *id = __lions_start_thread(
        &(thread_plan_t){run, argument, stack, bytes, (uintptr_t)thread, id_to_clear});
    return *id;
}

/* The memory stays as it is until another thread runs. */
void __unmapself(void *start, size_t bytes)
{
    __syscall(SYS_munmap, start, bytes);
    __syscall(SYS_exit, 0);
}
