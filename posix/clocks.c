/* Reading the clocks, and sleeping by them. */
#include "posix/clocks.h"

#include "posix/threads.h"
#include "runtime/app.h"
#include "runtime/clock.h"

uint64_t clocks_fixed_offset_ns;

static int ns_of(time_t whole_s, long parts, uint64_t part_ns, uint64_t *time_ns)
{
    if (whole_s < 0 || parts < 0 || (uint64_t)parts >= NS_PER_S / part_ns) {
        return -EINVAL;
    }
    bool is_too_late = (uint64_t)whole_s >= TIME_NEVER / NS_PER_S;
    *time_ns = is_too_late ? TIME_NEVER : whole_s * NS_PER_S + parts * part_ns;
    return 0;
}

int ns_of_timespec(const struct timespec *time, uint64_t *time_ns)
{
    return ns_of(time->tv_sec, time->tv_nsec, 1, time_ns);
}

int ns_of_timeval(const struct timeval *time, uint64_t *time_ns)
{
    return ns_of(time->tv_sec, time->tv_usec, NS_PER_US, time_ns);
}

int clock_now_ns(clockid_t clock, uint64_t *now_ns)
{
    switch (clock) {
    case CLOCK_REALTIME:
    case CLOCK_REALTIME_COARSE:
    case CLOCK_TAI:
        *now_ns = clock_time_ns();
        return 0;
    case CLOCK_MONOTONIC:
    case CLOCK_MONOTONIC_RAW:
    case CLOCK_MONOTONIC_COARSE:
    case CLOCK_BOOTTIME:
        *now_ns = timer_now_ns();
        return 0;
    default: /* A negative one is the processor time of a process or thread that it names. */
        *now_ns = threads_busy_ns();
        return clock <= CLOCK_THREAD_CPUTIME_ID ? 0 : -EINVAL;
    }
}

int deadline_of(clockid_t clock, int flags, const struct timespec *time, uint64_t *deadline_ns)
{
    *deadline_ns = TIME_NEVER;
    uint64_t time_ns;
    uint64_t start_ns = 0;
    if (time == NULL) {
        return 0;
    }
    if (ns_of_timespec(time, &time_ns) < 0 ||
        ((flags & TIMER_ABSTIME) && clock_now_ns(clock, &start_ns) < 0)) {
        return -EINVAL;
    }
    *deadline_ns = timer_add_ns(timer_now_ns(), time_ns - MIN(time_ns, start_ns));
    return 0;
}

uint64_t deadline_left_ns(uint64_t deadline_ns)
{
    uint64_t now_ns = timer_now_ns();
    return deadline_ns - MIN(deadline_ns, now_ns);
}

static long sys_clock_gettime(clockid_t clock, struct timespec *now)
{
    uint64_t now_ns;
    int result = clock_now_ns(clock, &now_ns);
    if (result == 0) {
        *now = timespec_of(now_ns);
    }
    return result;
}
SYSTEM_CALL(clock_gettime, sys_clock_gettime, 2)

static long sys_clock_getres(clockid_t clock, struct timespec *step)
{
    uint64_t now_ns;
    int result = clock_now_ns(clock, &now_ns);
    if (result == 0 && step != NULL) {
        *step = timespec_of(MAX(NS_PER_S / arch_counter_hz(), 1));
    }
    return result;
}
SYSTEM_CALL(clock_getres, sys_clock_getres, 2)

static long sys_gettimeofday(struct timeval *now, struct timezone *zone)
{
    if (now != NULL) {
        clock_reading_t reading = clock_read();
        *now = timeval_of(reading.time_ns);
        if (app_config->peripherals.system_time == NULL) {
            clocks_fixed_offset_ns = reading.time_ns - reading.counter_ns;
        }
    }
    if (zone != NULL) {
        *zone = (struct timezone){0};
    }
    return 0;
}
SYSTEM_CALL(gettimeofday, sys_gettimeofday, 2)

static long sys_clock_settime(clockid_t clock, const struct timespec *time)
{
    uint64_t time_ns;
    if (clock != CLOCK_REALTIME || ns_of_timespec(time, &time_ns) < 0 || time_ns > INT64_MAX) {
        return -EINVAL;
    }
    clock_set_ns(time_ns);
    clocks_fixed_offset_ns = 0;
    return 0;
}
SYSTEM_CALL(clock_settime, sys_clock_settime, 2)

static long sys_clock_nanosleep(clockid_t clock, int flags, const struct timespec *time,
                                struct timespec *left)
{
    uint64_t deadline_ns;
    if (clock_now_ns(clock, &deadline_ns) < 0 ||
        deadline_of(clock, flags, time, &deadline_ns) < 0) {
        return -EINVAL;
    }
    if (deadline_left_ns(deadline_ns) == 0) { /* It is how many programs let others run. */
        threads_yield();
    }
    int result;
    while ((result = thread_sleep(deadline_ns)) == 0) {
    }
    if (result == -ERESTART && left != NULL && !(flags & TIMER_ABSTIME)) {
        *left = timespec_of(deadline_left_ns(deadline_ns));
    }
    return result == -ERESTART ? -EINTR : 0;
}
SYSTEM_CALL(clock_nanosleep, sys_clock_nanosleep, 4)

static long sys_nanosleep(const struct timespec *delay, struct timespec *left)
{
    return sys_clock_nanosleep(CLOCK_MONOTONIC, 0, delay, left);
}
SYSTEM_CALL(nanosleep, sys_nanosleep, 2)
