/* What happens round every system call. */
#include "posix/call.h"

#include "posix/signals.h"
#include "posix/threads.h"

static __attribute__((noinline)) long conclude(system_call_t *call, long number, const long *words,
                                               long result)
{
    for (;; result = call(words)) {
        if (trace_call != NULL) {
            trace_call(number, words, result);
        }
        if (number != SYS_munmap) { /* A thread that ends may have given up its own stack. */
            threads_share_time();
        }
        bool restarts = true;
        if (signals_are_due() || thread_running->has_mask_for_call) {
            restarts = signals_deliver(result == -ERESTART);
        }
        if (result != -ERESTART || !restarts) {
            return result == -ERESTART ? -EINTR : result;
        }
    }
}

/* Most calls leave nothing to be done, and are spared the setting up of that loop. */
long __lions_call(system_call_t *call, long number, const long *words)
{
    long result = call(words);
    if (trace_call == NULL && result != -ERESTART && arch_counter() < threads_slice_end &&
        !signals_are_due() && !thread_running->has_mask_for_call) {
        return result;
    }
    return conclude(call, number, words, result);
}
