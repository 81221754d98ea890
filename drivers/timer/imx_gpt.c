/*
 * The i.MX general purpose timer, as an alarm. The time itself is the processor's counter.
 *
 * It counts the 32,768 Hz clock, the one source whose rate is the same on every i.MX 8M and in
 * QEMU. So an alarm is up to 61 microseconds late.
 */
#include "drivers/registers.h"
#include "drivers/timer/timeouts.h"
#include "lib/soc.h"

enum {
    CONTROL = 0x00,
    PRESCALER = 0x04,
    STATUS = 0x08,
    INTERRUPTS = 0x0c,
    COMPARE = 0x10,
};

#define RUN 1U
#define STOPPED 0x12aU /* the slow clock; from 0 at each start; on while the processor sleeps */
#define COMPARED 1U
#define ALL_EVENTS 0x3fU
#define CLOCK_HZ 32768U
#define DELAY_MAX_NS (3600 * NS_PER_S)

/* Counting from 0 each time, it cannot run past a value that is being written. */
static void arm(uint64_t time_ns)
{
    write_register(CONTROL, STOPPED);
    write_register(STATUS, ALL_EVENTS);
    if (time_ns == TIME_NEVER) {
        return;
    }
    uint64_t now_ns = timer_now_ns();
    uint64_t delay_ns = time_ns > now_ns ? time_ns - now_ns : 0;
    uint64_t ticks = (delay_ns < DELAY_MAX_NS ? delay_ns : DELAY_MAX_NS) * CLOCK_HZ / NS_PER_S;
    /* The two clocks have different crystals. A long wait ends a little soon, and is set again. */
    write_register(COMPARE, (uint32_t)(ticks - ticks / 8192 + 1));
    write_register(CONTROL, STOPPED | RUN);
}

void init(void)
{
    soc_prepare(config->soc);
    write_register(CONTROL, 0); /* The source may change only while it is off. */
    write_register(PRESCALER, 0);
    write_register(INTERRUPTS, COMPARED);
    follow_supervisor();
}
