/* A timer as a descriptor. */
#include <string.h>
#include <sys/timerfd.h>

#include "posix/countdown.h"
#include "posix/descriptors.h"
#include "runtime/events.h"

typedef struct {
    file_t file;
    countdown_t countdown;
    uint64_t unread;
} timer_file_t;

static unsigned readiness(file_t *file)
{
    timer_file_t *timer = (timer_file_t *)file;
    uint64_t count = countdown_take(&timer->countdown, timer_now_ns());
    if (count > 0) {
        timer->unread += count;
        file_tell_watchers(file, POLLIN);
    }
    if (timer->unread == 0) {
        events_wake_by(countdown_due_ns(&timer->countdown));
    }
    return timer->unread > 0 ? POLLIN : 0;
}

static ssize_t read_count(file_t *file, transfer_t *transfer)
{
    timer_file_t *timer = (timer_file_t *)file;
    if (transfer->bytes < sizeof(timer->unread)) {
        return -EINVAL;
    }
    if (readiness(file) == 0) {
        return -EAGAIN;
    }
    memcpy(transfer->data, &timer->unread, sizeof(timer->unread));
    timer->unread = 0;
    return sizeof(timer->unread);
}

static const file_kind_t timer_kind = {.read = read_count, .readiness = readiness};

static long sys_timerfd_create(clockid_t clock, int flags)
{
    if ((clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC && clock != CLOCK_BOOTTIME) ||
        (flags & ~(TFD_NONBLOCK | TFD_CLOEXEC))) {
        return -EINVAL;
    }
    timer_file_t *timer = file_create(&timer_kind, sizeof(timer_file_t));
    if (timer != NULL) {
        timer->countdown.clock = clock;
    }
    return descriptor_open(timer, O_RDWR | flags);
}
SYSTEM_CALL(timerfd_create, sys_timerfd_create, 2)

static long sys_timerfd_settime(int number, int flags, const struct itimerspec *wanted,
                                struct itimerspec *old)
{
    timer_file_t *timer = (timer_file_t *)descriptor_at(number);
    if (timer == NULL || timer->file.kind != &timer_kind) {
        return timer == NULL ? -EBADF : -EINVAL;
    }
    int result = countdown_set(&timer->countdown, flags, wanted, old);
    timer->unread = result == 0 ? 0 : timer->unread;
    return result;
}
SYSTEM_CALL(timerfd_settime, sys_timerfd_settime, 4)

static long sys_timerfd_gettime(int number, struct itimerspec *now)
{
    const timer_file_t *timer = (timer_file_t *)descriptor_at(number);
    if (timer == NULL || timer->file.kind != &timer_kind) {
        return timer == NULL ? -EBADF : -EINVAL;
    }
    *now = countdown_get(&timer->countdown);
    return 0;
}
SYSTEM_CALL(timerfd_gettime, sys_timerfd_gettime, 2)
