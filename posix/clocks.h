/* Times as programs give them. A deadline is by timer_now_ns(), whichever clock it was set by. */
#pragma once

#include <sys/time.h>
#include <time.h>

#include "posix/call.h"

#include "lib/timer.h"

#define TICKS_PER_S 100 /* of times() and /proc */
#define NS_PER_TICK (NS_PER_S / TICKS_PER_S)

static inline struct timespec timespec_of(uint64_t time_ns)
{
    return (struct timespec){(time_t)(time_ns / NS_PER_S), (long)(time_ns % NS_PER_S)};
}

static inline struct timeval timeval_of(uint64_t time_ns)
{
    return (struct timeval){(time_t)(time_ns / NS_PER_S), (long)(time_ns % NS_PER_S / NS_PER_US)};
}

/* The time of day less timer_now_ns(), once it is known and if no other app can change it; or 0. */
extern uint64_t clocks_fixed_offset_ns;

/* These give -EINVAL for a malformed time or an unknown clock. */
int ns_of_timespec(const struct timespec *time, uint64_t *time_ns);
int ns_of_timeval(const struct timeval *time, uint64_t *time_ns);
int clock_now_ns(clockid_t clock, uint64_t *now_ns);

/* `time` is a delay unless `flags` has TIMER_ABSTIME. NULL means never. */
int deadline_of(clockid_t clock, int flags, const struct timespec *time, uint64_t *deadline_ns);

/* What is left until the deadline, or 0. */
uint64_t deadline_left_ns(uint64_t deadline_ns);
