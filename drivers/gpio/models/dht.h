/*
 * A model of the DHT11 and DHT22 sensors. It answers a start pulse that is long enough, with the
 * data sheet's typical times. Unlike a real one, it needs no rest between readings.
 */
#pragma once

#include "drivers/gpio/models/moment.h"

/* Spans are high and low in turn: a pause, the greeting's two, two for each bit, and a last low. */
#define DHT_FIRST_BIT_SPAN 3U
#define DHT_SPANS (DHT_FIRST_BIT_SPAN + 2 * 40 + 1)

typedef struct {
    bool is_answering;
    uint8_t answer[5];
    unsigned span;
    uint64_t fell_ns, span_end_ns;
} dht_t;

static unsigned dht_span_us(const dht_t *self)
{
    if (self->span < DHT_FIRST_BIT_SPAN) {
        return self->span == 0 ? 30 : 80;
    }
    unsigned bit = (self->span - DHT_FIRST_BIT_SPAN) / 2;
    return self->span % 2 == 1 ? 50 : self->answer[bit / 8] >> (7 - bit % 8) & 1 ? 70 : 26;
}

static void dht_sense(dht_t *self, const moment_t *moment)
{
    const volatile sensed_t *sensed = sensed_at(moment);
    uint64_t start_ns = moment->chip->kind == CHIP_DHT11 ? 18 * NS_PER_MS : 800 * NS_PER_US;
    if (!level_at(moment, 0)) {
        *self = (dht_t){.fell_ns = moment->now_ns};
    } else if (moment->now_ns - self->fell_ns >= start_ns && sensed->fault != FAULT_ABSENT) {
        for (unsigned index = 0; index < sizeof(sensed->reading); index++) {
            self->answer[index] = sensed->reading[index];
            self->answer[4] += self->answer[index];
        }
        self->answer[2] ^= sensed->fault == FAULT_CORRUPT;
        self->span_end_ns = moment->now_ns + dht_span_us(self) * NS_PER_US;
        self->is_answering = true;
    }
}

static drive_t dht_drive(dht_t *self, const moment_t *moment)
{
    while (self->is_answering && moment->now_ns >= self->span_end_ns) {
        self->is_answering = self->span + 1 < DHT_SPANS;
        self->span += self->is_answering;
        self->span_end_ns += dht_span_us(self) * NS_PER_US;
    }
    return self->is_answering && self->span % 2 == 1 ? DRIVE_LOW : DRIVE_NONE;
}
