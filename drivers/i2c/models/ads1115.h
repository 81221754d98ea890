/*
 * A model of the ADS1115 converter's registers, and of the ADS1015, which has 12 bits and is
 * faster. A conversion takes its true time. It has no ALERT pin. Its inputs are in microvolts.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "lib/timer.h"

enum {
    ADS1115_RESULT,
    ADS1115_SETTINGS,
    ADS1115_REGISTERS = 4,
};

#define ADS1115_IDLE 0x8000U /* and to write it starts a conversion */
#define ADS1115_SINGLE_SHOT 0x0100U

typedef struct {
    bool is_powered, is_converting;
    uint8_t pointer;
    uint16_t registers[ADS1115_REGISTERS];
    uint16_t settings; /* of the conversion that is under way */
    uint64_t done_ns;
} ads1115_t;

typedef struct {
    const volatile int32_t *inputs;
    bool has_12_bits;
    uint64_t now_ns;
} ads1115_world_t;

static uint16_t ads1115_convert(uint16_t settings, const ads1115_world_t *world)
{
    static const int32_t ranges_mv[] = {6144, 4096, 2048, 1024, 512, 256, 256, 256};
    static const uint8_t pairs[][2] = {{0, 1}, {0, 3}, {1, 3}, {2, 3}};
    unsigned input = settings >> 12 & 7;
    int64_t uv = input >= 4 ? world->inputs[input - 4]
                            : world->inputs[pairs[input][0]] - world->inputs[pairs[input][1]];
    int64_t code = uv * 32768 / ((int64_t)1000 * ranges_mv[settings >> 9 & 7]);
    code = code < INT16_MIN ? INT16_MIN : code > INT16_MAX ? INT16_MAX : code;
    return (uint16_t)code & (world->has_12_bits ? 0xfff0 : 0xffff);
}

static void ads1115_start(ads1115_t *self, const ads1115_world_t *world)
{
    static const uint16_t rates[][8] = {{8, 16, 32, 64, 128, 250, 475, 860},
                                        {128, 250, 490, 920, 1600, 2400, 3300, 3300}};
    self->is_converting = true;
    self->settings = self->registers[ADS1115_SETTINGS];
    self->done_ns = world->now_ns + NS_PER_S / rates[world->has_12_bits][self->settings >> 5 & 7];
}

/* In continuous mode, the result follows the input from the first conversion on. */
static void ads1115_catch_up(ads1115_t *self, const ads1115_world_t *world)
{
    if (!self->is_powered) {
        *self = (ads1115_t){.is_powered = true, .registers = {0, 0x0583, 0x8000, 0x7fff}};
    }
    if (self->is_converting && world->now_ns >= self->done_ns) {
        self->registers[ADS1115_RESULT] = ads1115_convert(self->settings, world);
        self->is_converting = !(self->registers[ADS1115_SETTINGS] & ADS1115_SINGLE_SHOT);
    }
}

/* A single conversion that is under way ends with its old settings, and no other starts. */
static void ads1115_write(ads1115_t *self, const ads1115_world_t *world, const uint8_t *data,
                          size_t bytes)
{
    ads1115_catch_up(self, world);
    self->pointer = bytes > 0 ? data[0] % ADS1115_REGISTERS : self->pointer;
    if (bytes < 3 || self->pointer == ADS1115_RESULT) {
        return;
    }
    uint16_t value = data[1] << 8 | data[2];
    if (self->pointer != ADS1115_SETTINGS) {
        self->registers[self->pointer] = value;
        return;
    }
    bool is_busy = self->is_converting && self->settings & ADS1115_SINGLE_SHOT;
    self->registers[ADS1115_SETTINGS] = value & ~ADS1115_IDLE;
    if (!(value & ADS1115_SINGLE_SHOT) || (value & ADS1115_IDLE && !is_busy)) {
        ads1115_start(self, world);
    }
}

static void ads1115_read(ads1115_t *self, const ads1115_world_t *world, uint8_t *data, size_t bytes)
{
    ads1115_catch_up(self, world);
    bool shows_idle = self->pointer == ADS1115_SETTINGS && !self->is_converting;
    uint16_t value = self->registers[self->pointer] | (shows_idle ? ADS1115_IDLE : 0);
    for (size_t index = 0; index < bytes; index++) {
        data[index] = index % 2 == 0 ? value >> 8 : value;
    }
}
