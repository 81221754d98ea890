/* A unit is a byte. The chips follow the clock, so a pause between any two steps is harmless. */
#include "runtime/waveform/signals.h"

static void describe(sequence_t *sequence, size_t unit, score_t *score)
{
    const soft_spi_t *spi = (soft_spi_t *)sequence;
    const soft_spi_settings_t *bus = &spi->settings;
    bool reads = bus->has_in && spi->in != NULL;
    bool sampling_level = bus->polarity == bus->phase; /* after the edge at which both ends read */
    uint32_t half_ns = bus->half_period_ns;
    bool sent = false;
    for (unsigned index = 0; index < 8; index++) {
        unsigned bit = bus->is_lowest_bit_first ? index : 7 - index;
        bool level = spi->out[unit] >> bit & 1;
        bool changes = bus->has_out && (index == 0 || level != sent);
        score_level(score, bus->clock_pin, !sampling_level, changes ? 0 : half_ns, 0);
        if (changes) {
            score_level(score, bus->out_pin, level, half_ns, 0);
            sent = level;
        }
        score_level(score, bus->clock_pin, sampling_level, reads ? 0 : half_ns, 0);
        if (reads) {
            int32_t sample = score_step(score, WAVEFORM_SAMPLE, bus->in_pin, half_ns, 0);
            score_keep(sample, 1, &spi->in[unit], bit);
        }
    }
    /* After each byte, because the transfer may be given up there. */
    if (sampling_level != bus->polarity) {
        score_level(score, bus->clock_pin, bus->polarity, 0, 0);
    }
}

void soft_spi_prepare(soft_spi_t *spi, size_t bytes)
{
    spi->sequence = (sequence_t){.describe = describe, .unit_count = bytes};
}
