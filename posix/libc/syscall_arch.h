/*
 * musl's way into the kernel, for every processor. A call's number is nearly always a constant, so
 * the compiler turns each into a call of its own function, and an app links only those it makes.
 */
#pragma once

#include "call_names.h" /* made by the build */
#include "posix/interface.h"

#define __SYSCALL_LL_E(value) (value)
#define __SYSCALL_LL_O(value) (value)
#define IPC_64 0
#define LIONS_INLINE static inline __attribute__((always_inline))

#define LIONS_DECLARATION(name) system_call_t __lions_call_##name;
FOR_EACH_CALL(LIONS_DECLARATION)

#define LIONS_ROW(name) [__NR_##name] = __lions_call_##name,
static system_call_t *const __lions_calls[] = {FOR_EACH_CALL(LIONS_ROW)};

LIONS_INLINE long __syscall6(long number, long a, long b, long c, long d, long e, long f)
{
    int is_known = (size_t)number < sizeof(__lions_calls) / sizeof(*__lions_calls);
    if (!is_known || __lions_calls[number] == NULL) {
        return -ENOSYS;
    }
    return __lions_call(__lions_calls[number], number, (const long[]){a, b, c, d, e, f});
}

LIONS_INLINE long __syscall5(long number, long a, long b, long c, long d, long e)
{
    return __syscall6(number, a, b, c, d, e, 0);
}

LIONS_INLINE long __syscall4(long number, long a, long b, long c, long d)
{
    return __syscall6(number, a, b, c, d, 0, 0);
}

LIONS_INLINE long __syscall3(long number, long a, long b, long c)
{
    return __syscall6(number, a, b, c, 0, 0, 0);
}

LIONS_INLINE long __syscall2(long number, long a, long b)
{
    return __syscall6(number, a, b, 0, 0, 0, 0);
}

LIONS_INLINE long __syscall1(long number, long a)
{
    return __syscall6(number, a, 0, 0, 0, 0, 0);
}

LIONS_INLINE long __syscall0(long number)
{
    return __syscall6(number, 0, 0, 0, 0, 0, 0);
}

/* Ends the thread if it has been cancelled. Only an app that can cancel threads has it. */
weak long __lions_heed_cancellation(void);

/* A call at which the thread may be cancelled. */
LIONS_INLINE long __syscall_cp(long number, long a, long b, long c, long d, long e, long f)
{
    int heeds = __lions_heed_cancellation != NULL && number != __NR_close;
    long cancelled = heeds ? __lions_heed_cancellation() : 0;
    long result = cancelled != 0 ? cancelled : __syscall6(number, a, b, c, d, e, f);
    cancelled = heeds && result == -EINTR ? __lions_heed_cancellation() : 0;
    return cancelled != 0 ? cancelled : result;
}
