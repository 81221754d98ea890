/* How a bit is divided into time quanta: one to synchronise, tseg1 up to the sample, then tseg2. */
#pragma once

#include "lib/can.h"

static uint32_t bitrate_of(uint32_t clock_hz, can_timing_t timing)
{
    return clock_hz / (timing.prescaler * (1U + timing.tseg1 + timing.tseg2));
}

static uint32_t distance(uint32_t first, uint32_t second)
{
    return first > second ? first - second : second - first;
}

static bool are_sound(const can_settings_t *wanted)
{
    return wanted->bitrate >= 1 && wanted->bitrate <= CAN_BITRATE_MAX &&
           wanted->mode <= CAN_MODE_SILENT_LOOPBACK && wanted->sample_point < 100 &&
           wanted->sjw >= 1 && wanted->sjw <= CAN_SJW_MAX && wanted->tseg1 <= CAN_TSEG1_MAX &&
           wanted->tseg2 <= CAN_TSEG2_MAX && (wanted->tseg1 == 0) == (wanted->tseg2 == 0);
}

/* The nearest rate counts first, and then the nearest sample point. */
static uint64_t miss_of(uint32_t clock_hz, can_timing_t timing, const can_settings_t *wanted)
{
    uint32_t sample = 10000 * (1U + timing.tseg1) / (1U + timing.tseg1 + timing.tseg2);
    return (uint64_t)distance(bitrate_of(clock_hz, timing), wanted->bitrate) << 32 |
           distance(sample, 100 * wanted->sample_point);
}

/* For sound settings. Its word is 0 if the clock cannot make the rate. */
static can_timing_t choose_timing(uint32_t clock_hz, const can_settings_t *wanted)
{
    can_timing_t best = {.word = 0};
    uint64_t least_miss = UINT64_MAX;
    for (uint32_t tseg1 = 1; tseg1 <= CAN_TSEG1_MAX; tseg1++) {
        for (uint32_t tseg2 = 1; tseg2 <= CAN_TSEG2_MAX; tseg2++) {
            uint32_t quanta = 1 + tseg1 + tseg2, quanta_hz = wanted->bitrate * quanta;
            uint32_t prescaler = (clock_hz + quanta_hz / 2) / quanta_hz;
            can_timing_t timing = {{prescaler, wanted->sjw, tseg1, tseg2}};
            bool is_allowed = wanted->tseg1 != 0 ? tseg1 == wanted->tseg1 && tseg2 == wanted->tseg2
                                                 : quanta >= CAN_QUANTA_MIN;
            if (is_allowed && prescaler >= 1 && prescaler <= CAN_PRESCALER_MAX &&
                miss_of(clock_hz, timing, wanted) <= least_miss) {
                best = timing;
                least_miss = miss_of(clock_hz, timing, wanted);
            }
        }
    }
    bool is_near = least_miss >> 32 <= wanted->bitrate / CAN_RATE_TOLERANCE;
    return is_near || wanted->tseg1 != 0 ? best : (can_timing_t){.word = 0};
}
