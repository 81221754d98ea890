/* Setting the time of day for the whole system, which one app may be granted. */
#pragma once

#include <stdint.h>

/* A call to the clock's driver, beside those of lib/rtc.h: seconds since 1970. */
#define RTC_SET_TIME 1

/* A page that only that app may write. Running apps learn of a change here. */
struct system_time {
    _Atomic uint64_t at_reset_ns; /* the time when the processor's counter was 0; 0 until set */
};
