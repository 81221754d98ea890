/* Signals on the app's pins. Fill one in, have its function prepare it, and advance its sequence.
 */
#pragma once

#include "runtime/waveform/sequence.h"

typedef struct {
    uint32_t half_period_ns;
    uint8_t clock_pin, out_pin, in_pin;
    bool has_out, has_in;
    bool polarity, phase, is_lowest_bit_first;
} soft_spi_settings_t;

typedef struct {
    sequence_t sequence;
    soft_spi_settings_t settings;
    const uint8_t *out;
    uint8_t *in; /* or NULL; it must not overlap `out` */
} soft_spi_t;

void soft_spi_prepare(soft_spi_t *spi, size_t bytes);

/* On an open drain. */
typedef struct {
    sequence_t sequence;
    uint8_t pin;
    uint8_t out, in; /* lowest bit first; a chip can answer only where a 1 is sent */
} onewire_t;

void onewire_prepare_exchange(onewire_t *bus, unsigned bits);

/* Afterwards `in` is ONEWIRE_PRESENT if the line was pulled low in answer, and then let go. */
void onewire_prepare_reset(onewire_t *bus);
#define ONEWIRE_PRESENT 2U

#define DHT_BYTES 5

/* On an open drain, which the app has held low for long enough. */
typedef struct {
    sequence_t sequence;
    uint8_t pin;
    uint8_t answer[DHT_BYTES];
} dht_t;

void dht_prepare(dht_t *dht);

/* Each bit, from the highest, is high and then low for the times that its value chooses. */
typedef struct {
    sequence_t sequence;
    uint8_t pin;
    uint32_t high_ns[2], low_ns[2];
    const uint8_t *data;
    size_t bytes;
} bitstream_t;

void bitstream_prepare(bitstream_t *stream);

/* With these times. A stream cannot pause, so it must fit one waveform. */
size_t bitstream_bytes_max(const bitstream_t *stream);
