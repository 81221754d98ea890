/*
 * A model of a strip of WS2812 LEDs, as long as the longest stream. It takes the high times that
 * either the WS2812's or the WS2812B's data sheet allows.
 */
#pragma once

#include "drivers/gpio/models/moment.h"

#define WS2812_ZERO_MIN_NS 200
#define WS2812_ZERO_MAX_NS 550
#define WS2812_ONE_MAX_NS 950
#define WS2812_LOW_MIN_NS 300
#define WS2812_END_NS 50000

typedef struct {
    uint64_t edge_ns;
    uint32_t bits; /* of this stream */
    uint8_t byte;
} ws2812_t;

static void ws2812_take_bit(ws2812_t *self, struct strip *strip, bool bit)
{
    self->byte = self->byte << 1 | bit;
    uint32_t bytes = ++self->bits / 8;
    if (self->bits % 8 == 0 && bytes - 1 < STRIP_BYTES_MAX) {
        strip->colours[bytes - 1] = self->byte;
        strip->bytes = bytes > strip->bytes ? bytes : strip->bytes;
    }
}

static void ws2812_sense(ws2812_t *self, const moment_t *moment)
{
    struct strip *strip = moment->chip->strip;
    uint64_t lasted_ns = moment->now_ns - self->edge_ns;
    self->edge_ns = moment->now_ns;
    if (!level_at(moment, 0)) {
        strip->is_garbled |= lasted_ns < WS2812_ZERO_MIN_NS || lasted_ns > WS2812_ONE_MAX_NS;
        ws2812_take_bit(self, strip, lasted_ns > WS2812_ZERO_MAX_NS);
    } else if (lasted_ns >= WS2812_END_NS) {
        self->bits = 0;
        strip->is_garbled = false;
    } else {
        strip->is_garbled |= lasted_ns < WS2812_LOW_MIN_NS;
    }
}
