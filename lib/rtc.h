/* The time of day: a protected call to the clock's driver. */
#pragma once

#include "lib/pd.h"

enum {
    RTC_GET_TIME = 0,
};

/* Seconds since 1970, in UTC. */
static inline uint64_t rtc_get_time_s(microkit_channel rtc)
{
    pd_call(rtc, RTC_GET_TIME, 0);
    return microkit_mr_get(0);
}
