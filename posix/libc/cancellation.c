/*
 * pthread_cancel. musl's own compares a signal's program counter with that of its system call
 * instruction. Here a thread that is not running is always inside a call, which the signal ends.
 */
#include "pthread_impl.h"

long __lions_heed_cancellation(void)
{
    pthread_t self = __pthread_self();
    if (!self->cancel || self->canceldisable == PTHREAD_CANCEL_DISABLE) {
        return 0;
    }
    if (self->canceldisable == PTHREAD_CANCEL_ENABLE || self->cancelasync) {
        pthread_exit(PTHREAD_CANCELED);
    }
    self->canceldisable = PTHREAD_CANCEL_DISABLE; /* The caller has a mutex to take back first. */
    return -ECANCELED;
}

void __testcancel(void)
{
    if (__pthread_self()->canceldisable == PTHREAD_CANCEL_ENABLE) {
        __lions_heed_cancellation();
    }
}

static void on_cancellation(int number)
{
    (void)number;
    if (__pthread_self()->cancelasync) {
        __lions_heed_cancellation();
    }
}

int pthread_cancel(pthread_t thread)
{
    thread->cancel = 1;
    if (thread->canceldisable == PTHREAD_CANCEL_DISABLE) {
        return 0;
    }
    __libc_sigaction(SIGCANCEL, &(struct sigaction){.sa_handler = on_cancellation}, NULL);
    return pthread_kill(thread, SIGCANCEL);
}
