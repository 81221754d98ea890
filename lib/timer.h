/* The sDDF timer protocol, and the clock that every PD can read without it. */
#pragma once

#include <arch.h>

#include "lib/pd.h"

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)
#define TIME_NEVER UINT64_MAX

enum {
    TIMER_GET_TIME = 0,
    TIMER_SET_TIMEOUT = 1,
};

/* Nanoseconds since reset: what TIMER_GET_TIME answers, with no system call. */
static inline uint64_t timer_now_ns(void)
{
    uint64_t ticks = arch_counter();
    uint64_t hz = arch_counter_hz();
    return ticks / hz * NS_PER_S + ticks % hz * NS_PER_S / hz;
}

static inline uint64_t timer_add_ns(uint64_t time_ns, uint64_t delay_ns)
{
    return delay_ns > TIME_NEVER - time_ns ? TIME_NEVER : time_ns + delay_ns;
}

/* One notification on `timer` after the delay. It replaces the channel's earlier timeout. */
static inline void timer_set_timeout(microkit_channel timer, uint64_t delay_ns)
{
    pd_call(timer, TIMER_SET_TIMEOUT, delay_ns);
}
