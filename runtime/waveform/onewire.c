/* 1-Wire at its standard speed. A unit is a slot, and the bus may rest between slots for any time.
 */
#include "runtime/waveform/signals.h"

#define US 1000U

/* A chip's answer holds for only 15 µs from the start: 2 + 6, and the slack of two steps. */
static void describe_slot(sequence_t *sequence, size_t unit, score_t *score)
{
    onewire_t *bus = (onewire_t *)sequence;
    if (bus->out >> unit & 1) {
        score_level(score, bus->pin, false, 2 * US, 0);
        score_level(score, bus->pin, true, 6 * US, 3 * US);
        score_keep(score_step(score, WAVEFORM_SAMPLE, bus->pin, 62 * US, 3 * US), 1, &bus->in,
                   unit);
    } else {
        score_level(score, bus->pin, false, 60 * US, 0);
        score_level(score, bus->pin, true, 10 * US, 55 * US);
    }
}

void onewire_prepare_exchange(onewire_t *bus, unsigned bits)
{
    bus->sequence = (sequence_t){.describe = describe_slot, .unit_count = bits};
    bus->in = 0;
}

/* Every chip's answer covers the time from 60 to 75 µs after the release. */
static void describe_reset(sequence_t *sequence, size_t unit, score_t *score)
{
    (void)unit;
    onewire_t *bus = (onewire_t *)sequence;
    score_level(score, bus->pin, false, 480 * US, 0);
    score_level(score, bus->pin, true, 62 * US, 0);
    score_keep(score_step(score, WAVEFORM_SAMPLE, bus->pin, 420 * US, 12 * US), 1, &bus->in, 0);
    score_keep(score_step(score, WAVEFORM_SAMPLE, bus->pin, 0, 0), 1, &bus->in, 1);
}

void onewire_prepare_reset(onewire_t *bus)
{
    bus->sequence = (sequence_t){.describe = describe_reset, .unit_count = 1};
    bus->in = 0;
}
