/* The goldfish real-time clock: nanoseconds since 1970, and one alarm. Two drivers share it. */
#pragma once

#include <arch.h>

enum {
    GOLDFISH_TIME_LOW = 0x00, /* reading it latches the high word */
    GOLDFISH_TIME_HIGH = 0x04,
    GOLDFISH_ALARM_LOW = 0x08, /* writing it starts the alarm */
    GOLDFISH_ALARM_HIGH = 0x0c,
    GOLDFISH_INTERRUPT_ENABLE = 0x10,
    GOLDFISH_ALARM_CANCEL = 0x14,
    GOLDFISH_INTERRUPT_CLEAR = 0x1c,
};

/* The other driver may latch a later high word, so that is read on both sides of the low one. */
static inline uint64_t goldfish_time_ns(uintptr_t registers)
{
    for (uint32_t high = mmio_read32(registers + GOLDFISH_TIME_HIGH);;) {
        uint32_t low = mmio_read32(registers + GOLDFISH_TIME_LOW);
        uint32_t high_after = mmio_read32(registers + GOLDFISH_TIME_HIGH);
        if (high_after == high) {
            return (uint64_t)high << 32 | low;
        }
        high = high_after;
    }
}
