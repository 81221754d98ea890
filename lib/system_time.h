/* Setting the time of day for the whole system, which one app may be granted. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A call to the clock's driver, beside those of lib/rtc.h: seconds since 1970. */
#define RTC_SET_TIME 1

/* How the time of day follows from the processor's counter, as timer_now_ns() gives that. */
typedef struct {
    uint64_t counter_ns; /* where the course starts */
    uint64_t time_ns;    /* since 1970, at that moment */
    uint64_t slew_ns;    /* for this long, `slew_ppb` is added to the rate */
    int32_t slew_ppb;
    int32_t rate_ppb;   /* by which true time runs faster than the counter */
    uint32_t steps;     /* how often the time has jumped */
    uint8_t is_steered; /* by a time server, since it was last set by hand */
} time_course_t;

/*
 * A page that only that app may write. Running apps learn of a change here. The app fills the
 * spare course and then counts, so nobody waits for it, even if it is stopped halfway.
 */
struct system_time {
    _Atomic uint64_t changes; /* 0 until the time is set */
    time_course_t courses[2]; /* The lowest bit of `changes` chooses. */
};
