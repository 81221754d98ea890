/* The time of day. lib/timer.h has the time since reset. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Reads the time of day once. From then on it follows the processor's counter. */
void clock_init(void);

/* Nanoseconds since 1970, in UTC. It goes back only when it is set or stepped. */
uint64_t clock_time_ns(void);

/* For the whole system if this app may set its time. Otherwise for this app, until power goes. */
void clock_set_ns(uint64_t time_ns);

#define CLOCK_RATE_PPB_MAX 500000 /* as in NTP */

/* The true time at some moment of timer_now_ns(), and how much faster than that clock it runs. */
typedef struct {
    uint64_t counter_ns;
    uint64_t time_ns;
    int64_t rate_ppb;
} clock_target_t;

/*
 * Brings the clock to the target, for those whom clock_set_ns would. Without `step`, the clock runs
 * up to 5 % fast or slow until it is there.
 */
void clock_steer(clock_target_t target, bool step);

typedef struct {
    uint64_t counter_ns;
    uint64_t time_ns;
    int32_t rate_ppb;
    bool is_steered; /* The last change was by clock_steer. */
} clock_reading_t;

clock_reading_t clock_read(void);
