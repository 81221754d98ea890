/* The goldfish clock, as an alarm. The time itself is the processor's counter. */
#include "drivers/goldfish.h"
#include "drivers/registers.h"
#include "drivers/timer/timeouts.h"

#define DELAY_MAX_NS (3600 * NS_PER_S) /* so that the sum below cannot overflow */

/* An alarm for a time that has passed goes off at once. */
static void arm(uint64_t time_ns)
{
    write_register(GOLDFISH_ALARM_CANCEL, 1);
    write_register(GOLDFISH_INTERRUPT_CLEAR, 1);
    if (time_ns == TIME_NEVER) {
        return;
    }
    /* In this order, a delay between the two readings makes the alarm early and never late. */
    uint64_t alarm_ns = goldfish_time_ns(config->device.registers);
    uint64_t now_ns = timer_now_ns();
    uint64_t delay_ns = time_ns > now_ns ? time_ns - now_ns : 0;
    alarm_ns += delay_ns < DELAY_MAX_NS ? delay_ns : DELAY_MAX_NS;
    write_register(GOLDFISH_ALARM_HIGH, (uint32_t)(alarm_ns >> 32));
    write_register(GOLDFISH_ALARM_LOW, (uint32_t)alarm_ns);
}

void init(void)
{
    write_register(GOLDFISH_INTERRUPT_ENABLE, 1);
    follow_supervisor();
}
