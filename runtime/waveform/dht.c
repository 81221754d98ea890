/* A DHT sensor's answer: 80 µs low, 80 µs high, and 40 bits, each 50 µs low and then high. */
#include "runtime/waveform/signals.h"

#define US 1000U
#define RISE_NS (5 * US)
#define ANSWER_WITHIN_NS (200 * US)
#define LEVEL_MAX_NS (110 * US)
#define ONE_FROM_NS (48 * US) /* A 0 is high for 26 µs, and a 1 for 70. */
#define SLACK_NS (8 * US)

/* Returns how long the line was high. */
static int32_t pulse(score_t *score, uint8_t pin)
{
    score_step(score, WAVEFORM_UNTIL_HIGH, pin, LEVEL_MAX_NS, SLACK_NS);
    return score_step(score, WAVEFORM_UNTIL_LOW, pin, LEVEL_MAX_NS, SLACK_NS);
}

static void describe(sequence_t *sequence, size_t unit, score_t *score)
{
    (void)unit;
    dht_t *dht = (dht_t *)sequence;
    score_level(score, dht->pin, true, RISE_NS, 0);
    score_step(score, WAVEFORM_UNTIL_HIGH, dht->pin, RISE_NS, SLACK_NS);
    score_step(score, WAVEFORM_UNTIL_LOW, dht->pin, ANSWER_WITHIN_NS, SLACK_NS);
    pulse(score, dht->pin);
    for (unsigned bit = 0; bit < 8 * DHT_BYTES; bit++) {
        score_keep(pulse(score, dht->pin), ONE_FROM_NS, &dht->answer[bit / 8], 7 - bit % 8);
    }
    score_step(score, WAVEFORM_UNTIL_HIGH, dht->pin, LEVEL_MAX_NS, 0);
}

void dht_prepare(dht_t *dht)
{
    dht->sequence = (sequence_t){.describe = describe, .unit_count = 1};
}
