#include "posix/countdown.h"

#include "runtime/events.h"

uint64_t countdown_take(countdown_t *countdown, uint64_t now_ns)
{
    if (now_ns < countdown_due_ns(countdown)) {
        return 0;
    }
    if (countdown->interval_ns == 0) {
        countdown->due_ns = 0;
        return 1;
    }
    uint64_t count = (now_ns - countdown->due_ns) / countdown->interval_ns + 1;
    countdown->due_ns = timer_add_ns(countdown->due_ns, count * countdown->interval_ns);
    return count;
}

struct itimerspec countdown_get(const countdown_t *countdown)
{
    uint64_t now_ns = timer_now_ns();
    countdown_t later = *countdown;
    countdown_take(&later, now_ns);
    return (struct itimerspec){timespec_of(later.interval_ns),
                               timespec_of(later.due_ns != 0 ? later.due_ns - now_ns : 0)};
}

int countdown_set(countdown_t *countdown, int flags, const struct itimerspec *wanted,
                  struct itimerspec *old)
{
    countdown_t next = {.clock = countdown->clock};
    if (ns_of_timespec(&wanted->it_interval, &next.interval_ns) < 0 ||
        deadline_of(next.clock, flags, &wanted->it_value, &next.due_ns) < 0) {
        return -EINVAL;
    }
    if (wanted->it_value.tv_sec == 0 && wanted->it_value.tv_nsec == 0) {
        next.due_ns = 0;
    }
    if (old != NULL) {
        *old = countdown_get(countdown);
    }
    *countdown = next;
    events_note(); /* Another thread may be waiting by the old time. */
    return 0;
}
