/* The timers that send a signal: that of alarm() and setitimer(), and those of timer_create(). */
#include "posix/countdown.h"
#include "posix/signals.h"
#include "runtime/events.h"

#define TIMERS_MAX 32
#define ALARM TIMERS_MAX /* follows those that have ids */

/* As the kernel has it. */
typedef struct {
    union sigval value;
    int signal;
    int method;
    int thread;
} notice_t;

typedef struct {
    bool exists;
    countdown_t countdown;
    notice_t notice;
    int overruns, former_overruns; /* of its latest signal, and of the one before */
} signal_timer_t;

static signal_timer_t timers[TIMERS_MAX + 1];
static uint64_t earliest_ns = TIME_NEVER;

static void ring(signal_timer_t *timer, uint64_t count)
{
    const notice_t *notice = &timer->notice;
    thread_t *thread = notice->method == SIGEV_THREAD_ID ? thread_find(notice->thread) : NULL;
    bool is_pending = signal_of_timer_is_pending(notice->signal, notice->value);
    timer->former_overruns = is_pending ? timer->former_overruns : timer->overruns;
    timer->overruns = (int)MIN(is_pending ? timer->overruns + count : count - 1, INT32_MAX);
    if (!is_pending && (notice->method == SIGEV_SIGNAL || thread != NULL)) {
        signal_send(thread, notice->signal, timer == &timers[ALARM] ? SI_KERNEL : SI_TIMER,
                    notice->value);
    }
}

static void ring_those_due(uint64_t now_ns)
{
    if (now_ns < earliest_ns) {
        return;
    }
    earliest_ns = TIME_NEVER;
    for (signal_timer_t *timer = timers; timer < timers + ARRAY_SIZE(timers); timer++) {
        uint64_t count = countdown_take(&timer->countdown, now_ns);
        if (count > 0) {
            ring(timer, count);
        }
        earliest_ns = MIN(earliest_ns, countdown_due_ns(&timer->countdown));
    }
}

static uint64_t next_due_ns(uint64_t now_ns)
{
    (void)now_ns;
    return earliest_ns;
}

static int set(signal_timer_t *timer, int flags, const struct itimerspec *wanted,
               struct itimerspec *old)
{
    static events_part_t part = {.poll = ring_those_due, .due_ns = next_due_ns};
    events_register(&part);
    int result = countdown_set(&timer->countdown, flags, wanted, old);
    earliest_ns = MIN(earliest_ns, countdown_due_ns(&timer->countdown));
    return result;
}

static long sys_getitimer(int which, struct itimerval *now)
{
    if (which != ITIMER_REAL) {
        return -EINVAL;
    }
    struct itimerspec fine = countdown_get(&timers[ALARM].countdown);
    *now = (struct itimerval){{fine.it_interval.tv_sec, fine.it_interval.tv_nsec / (long)NS_PER_US},
                              {fine.it_value.tv_sec, fine.it_value.tv_nsec / (long)NS_PER_US}};
    return 0;
}
SYSTEM_CALL(getitimer, sys_getitimer, 2)

static long sys_setitimer(int which, const struct itimerval *wanted, struct itimerval *old)
{
    uint64_t interval_ns;
    uint64_t delay_ns;
    if (which != ITIMER_REAL || ns_of_timeval(&wanted->it_interval, &interval_ns) < 0 ||
        ns_of_timeval(&wanted->it_value, &delay_ns) < 0) {
        return -EINVAL;
    }
    if (old != NULL) {
        sys_getitimer(which, old);
    }
    timers[ALARM].notice = (notice_t){.signal = SIGALRM, .method = SIGEV_SIGNAL};
    struct itimerspec fine = {timespec_of(delay_ns != 0 ? interval_ns : 0), timespec_of(delay_ns)};
    return set(&timers[ALARM], 0, &fine, NULL);
}
SYSTEM_CALL(setitimer, sys_setitimer, 3)

static bool is_valid(const notice_t *notice)
{
    bool has_receiver = notice->method == SIGEV_SIGNAL ||
                        (notice->method == SIGEV_THREAD_ID && thread_find(notice->thread) != NULL);
    return notice->method == SIGEV_NONE ||
           (has_receiver && notice->signal >= 1 && notice->signal <= SIGNALS_MAX);
}

static long sys_timer_create(clockid_t clock, const notice_t *notice, int *created)
{
    uint64_t now_ns;
    if (clock_now_ns(clock, &now_ns) < 0 || (notice != NULL && !is_valid(notice))) {
        return -EINVAL;
    }
    for (int id = 0; id < TIMERS_MAX; id++) {
        if (!timers[id].exists) {
            const notice_t usual = {{.sival_int = id}, SIGALRM, SIGEV_SIGNAL, 0};
            timers[id] =
                (signal_timer_t){true, {.clock = clock}, .notice = notice ? *notice : usual};
            *created = id;
            return 0;
        }
    }
    return -EAGAIN;
}
SYSTEM_CALL(timer_create, sys_timer_create, 3)

static bool exists(int id)
{
    return id >= 0 && id < TIMERS_MAX && timers[id].exists;
}

static long sys_timer_settime(int id, int flags, const struct itimerspec *wanted,
                              struct itimerspec *old)
{
    return exists(id) ? set(&timers[id], flags, wanted, old) : -EINVAL;
}
SYSTEM_CALL(timer_settime, sys_timer_settime, 4)

static long sys_timer_gettime(int id, struct itimerspec *now)
{
    if (!exists(id)) {
        return -EINVAL;
    }
    *now = countdown_get(&timers[id].countdown);
    return 0;
}
SYSTEM_CALL(timer_gettime, sys_timer_gettime, 2)

static long sys_timer_getoverrun(int id)
{
    if (!exists(id)) {
        return -EINVAL;
    }
    const signal_timer_t *timer = &timers[id]; /* The answer is about the last that was taken. */
    bool is_pending = signal_of_timer_is_pending(timer->notice.signal, timer->notice.value);
    return is_pending ? timer->former_overruns : timer->overruns;
}
SYSTEM_CALL(timer_getoverrun, sys_timer_getoverrun, 1)

static long sys_timer_delete(int id)
{
    if (!exists(id)) {
        return -EINVAL;
    }
    timers[id] = (signal_timer_t){0};
    return 0;
}
SYSTEM_CALL(timer_delete, sys_timer_delete, 1)
