/* The Arm generic timer. */
#include "drivers/timer/timeouts.h"

/* Rounded up, so that the interrupt never comes before the deadline. */
static uint64_t ticks_at(uint64_t time_ns)
{
    uint64_t hz = arch_counter_hz();
    return time_ns / NS_PER_S * hz + (time_ns % NS_PER_S * hz + NS_PER_S - 1) / NS_PER_S;
}

static void arm(uint64_t time_ns)
{
    if (time_ns == TIME_NEVER) {
        arch_timer_disarm();
    } else {
        arch_timer_arm(ticks_at(time_ns));
    }
}

void init(void)
{
    follow_supervisor();
}
