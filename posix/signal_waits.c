/* The ways to wait for a signal: for its handler, or to take it in a handler's place. */
#include "posix/signals.h"

#include <string.h>
#include <sys/signalfd.h>

#include "posix/clocks.h"
#include "posix/descriptors.h"

static long sys_rt_sigsuspend(const uint64_t *set, size_t set_bytes)
{
    int result = signals_mask_for_call(set, set_bytes);
    while (result == 0) {
        result = thread_sleep(TIME_NEVER);
    }
    return result == -ERESTART ? -EINTR : result;
}
SYSTEM_CALL(rt_sigsuspend, sys_rt_sigsuspend, 2)

static long sys_rt_sigtimedwait(const uint64_t *set, siginfo_t *info, const struct timespec *delay)
{
    siginfo_t unwanted;
    uint64_t deadline_ns;
    int result = deadline_of(CLOCK_MONOTONIC, 0, delay, &deadline_ns);
    while (result == 0 && (result = signal_take(*set, info != NULL ? info : &unwanted)) == 0) {
        result = thread_sleep(deadline_ns);
    }
    return result == -ETIMEDOUT ? -EAGAIN : result == -ERESTART ? -EINTR : result;
}
SYSTEM_CALL(rt_sigtimedwait, sys_rt_sigtimedwait, 3)

typedef struct {
    file_t file;
    uint64_t set;
} signal_file_t;

static ssize_t read_signals(file_t *file, transfer_t *transfer)
{
    struct signalfd_siginfo record;
    if (transfer->bytes < sizeof(record)) {
        return -EINVAL;
    }
    size_t done = 0;
    siginfo_t info;
    while (done + sizeof(record) <= transfer->bytes &&
           signal_take(((signal_file_t *)file)->set, &info) != 0) {
        record = (struct signalfd_siginfo){
            .ssi_signo = info.si_signo,
            .ssi_code = info.si_code,
            .ssi_pid = info.si_pid,
            .ssi_uid = info.si_uid,
            .ssi_int = info.si_value.sival_int,
            .ssi_ptr = (uintptr_t)info.si_value.sival_ptr,
        };
        memcpy((uint8_t *)transfer->data + done, &record, sizeof(record));
        done += sizeof(record);
    }
    return done > 0 ? (ssize_t)done : -EAGAIN;
}

static unsigned readiness(file_t *file)
{
    return (signals_pending | thread_running->pending) & ((signal_file_t *)file)->set ? POLLIN : 0;
}

static const file_kind_t signal_kind = {.read = read_signals, .readiness = readiness};

static long sys_signalfd4(int number, const uint64_t *set, size_t set_bytes, int flags)
{
    if (set_bytes != sizeof(*set) || (flags & ~(SFD_NONBLOCK | SFD_CLOEXEC))) {
        return -EINVAL;
    }
    if (number == -1) {
        number = descriptor_open(file_create(&signal_kind, sizeof(signal_file_t)), O_RDWR | flags);
        if (number < 0) {
            return number;
        }
    }
    file_t *file = descriptor_at(number);
    if (file == NULL || file->kind != &signal_kind) {
        return file == NULL ? -EBADF : -EINVAL;
    }
    ((signal_file_t *)file)->set = *set;
    return number;
}
SYSTEM_CALL(signalfd4, sys_signalfd4, 4)
