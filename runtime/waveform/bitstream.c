/* The signal of WS2812 LEDs, whose data sheet allows a high time to be 150 ns out either way. */
#include "runtime/waveform/signals.h"

#define HIGH_SLACK_NS (WAVEFORM_STEP_NS + 150)
#define LOW_SLACK_NS 5000 /* The first LEDs of this kind took 6 µs for the end of the stream. */
#define END_NS 300000     /* The newest need 280 µs. */

static uint32_t less_a_step(uint32_t ns)
{
    return ns > WAVEFORM_STEP_NS ? ns - WAVEFORM_STEP_NS : 0;
}

/* The pause comes first, so that a stream never continues one that was given up. */
static void describe(sequence_t *sequence, size_t unit, score_t *score)
{
    (void)unit;
    const bitstream_t *stream = (bitstream_t *)sequence;
    score_level(score, stream->pin, false, END_NS, 0);
    for (size_t index = 0; index < 8 * stream->bytes; index++) {
        bool bit = stream->data[index / 8] >> (7 - index % 8) & 1;
        score_level(score, stream->pin, true, less_a_step(stream->high_ns[bit]),
                    index > 0 ? LOW_SLACK_NS : 0);
        score_level(score, stream->pin, false, less_a_step(stream->low_ns[bit]), HIGH_SLACK_NS);
    }
}

void bitstream_prepare(bitstream_t *stream)
{
    stream->sequence = (sequence_t){.describe = describe, .unit_count = 1};
}

size_t bitstream_bytes_max(const bitstream_t *stream)
{
    uint64_t bit_ns = 2 * (uint64_t)WAVEFORM_STEP_NS;
    for (unsigned bit = 0; bit < 2; bit++) {
        uint64_t ns = (uint64_t)less_a_step(stream->high_ns[bit]) + WAVEFORM_STEP_NS +
                      less_a_step(stream->low_ns[bit]) + WAVEFORM_STEP_NS;
        bit_ns = ns > bit_ns ? ns : bit_ns;
    }
    size_t by_time = (WAVEFORM_HOLD_MAX_NS - END_NS) / bit_ns,
           by_steps = WAVEFORM_STEPS_MAX / 2 - 1;
    return (by_time < by_steps ? by_time : by_steps) / 8;
}
