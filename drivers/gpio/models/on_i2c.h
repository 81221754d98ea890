/*
 * Puts one of drivers/i2c's models on two pins. Those take a whole message, whose length is known
 * here only at its end. So what is read comes from a copy of the chip, and the chip is told later.
 */
#pragma once

#include "drivers/gpio/models/moment.h"
#include "drivers/i2c/models/chips.h"

enum {
    I2C_CLOCK,
    I2C_DATA,
};

#define I2C_MESSAGE_BYTES 288U /* Further bytes are dropped, or read as 0xff. */
#define I2C_LOW_MIN_NS 1300    /* at 400 kHz */
#define I2C_HIGH_MIN_NS 600

typedef struct {
    i2c_chip_state_t chip;
    enum {
        I2C_IGNORING,
        I2C_HEARING_ADDRESS,
        I2C_HEARING,
        I2C_SENDING,
    } phase;
    bool is_addressed, reads, pulls_data;
    uint8_t clocks, heard; /* of the byte that is under way */
    uint32_t bytes;
    uint64_t clock_edge_ns, holds_until_ns;
    uint8_t message[I2C_MESSAGE_BYTES];
} on_i2c_t;

static void on_i2c_end_message(on_i2c_t *self, const moment_t *moment)
{
    i2c_model_t model = moment->chip->i2c.model;
    size_t bytes = self->bytes < I2C_MESSAGE_BYTES ? self->bytes : I2C_MESSAGE_BYTES;
    if (self->is_addressed && self->reads) {
        i2c_model_read(model, &self->chip, moment->input, self->message, bytes);
    } else if (self->is_addressed) {
        i2c_model_write(model, &self->chip, moment->input, self->message, bytes);
    }
    self->is_addressed = false;
    self->bytes = self->clocks = 0;
}

/* Returns whether the chip acknowledges the byte that it has just heard. */
static bool on_i2c_take_byte(on_i2c_t *self, const moment_t *moment)
{
    i2c_model_t model = moment->chip->i2c.model;
    if (self->phase == I2C_HEARING) {
        if (self->bytes < I2C_MESSAGE_BYTES) {
            self->message[self->bytes++] = self->heard;
        }
        return i2c_model_takes_data(model);
    }
    self->reads = self->heard & 1;
    self->is_addressed =
        self->heard >> 1 == moment->chip->i2c.address && i2c_model_answers(model, self->reads);
    if (self->is_addressed && self->reads) {
        i2c_chip_state_t copy = self->chip;
        i2c_model_read(model, &copy, moment->input, self->message, I2C_MESSAGE_BYTES);
    }
    return self->is_addressed;
}

static void on_i2c_end_byte(on_i2c_t *self, const moment_t *moment)
{
    bool is_acknowledged = self->phase == I2C_SENDING ? !(self->heard & 1) : self->pulls_data;
    self->bytes += self->phase == I2C_SENDING;
    self->clocks = 0;
    if (!is_acknowledged) {
        self->phase = I2C_IGNORING;
    } else if (self->phase == I2C_HEARING_ADDRESS) {
        self->phase = self->reads ? I2C_SENDING : I2C_HEARING;
        self->holds_until_ns =
            moment->now_ns + i2c_model_hold_ns(moment->chip->i2c.model, moment->input);
    }
}

static void on_i2c_sense_fall(on_i2c_t *self, const moment_t *moment)
{
    if (self->clocks == 9) {
        on_i2c_end_byte(self, moment);
    }
    if (self->phase == I2C_SENDING) {
        uint8_t byte = self->bytes < I2C_MESSAGE_BYTES ? self->message[self->bytes] : 0xff;
        self->pulls_data = self->clocks < 8 && !(byte >> (7 - self->clocks) & 1);
    } else {
        self->pulls_data = self->clocks == 8 && on_i2c_take_byte(self, moment);
    }
}

/* A chip loses track of a clock that is too fast, but for the one that stands for a display. */
static bool on_i2c_is_too_fast(const on_i2c_t *self, const moment_t *moment)
{
    uint64_t least_ns = level_at(moment, I2C_CLOCK) ? I2C_LOW_MIN_NS : I2C_HIGH_MIN_NS;
    return moment->chip->i2c.model != MODEL_WRITE_ONLY &&
           moment->now_ns - self->clock_edge_ns < least_ns;
}

static void on_i2c_sense(on_i2c_t *self, const moment_t *moment)
{
    bool clock = level_at(moment, I2C_CLOCK), data = level_at(moment, I2C_DATA);
    if (moment->role == I2C_DATA) {
        if (clock && !self->pulls_data) { /* a start, or a stop */
            on_i2c_end_message(self, moment);
            self->phase = data ? I2C_IGNORING : I2C_HEARING_ADDRESS;
        }
        return;
    }
    if (self->phase == I2C_IGNORING || on_i2c_is_too_fast(self, moment)) {
        self->phase = I2C_IGNORING;
        self->pulls_data = false;
    } else if (clock) {
        self->heard = self->heard << 1 | data;
        self->clocks++;
    } else {
        on_i2c_sense_fall(self, moment);
    }
    self->clock_edge_ns = moment->now_ns;
}

/* A chip that is told to hold the clock for no time lets go at once. */
static drive_t on_i2c_drive(const on_i2c_t *self, const moment_t *moment)
{
    if (moment->role == I2C_DATA) {
        return self->pulls_data ? DRIVE_LOW : DRIVE_NONE;
    }
    bool holds = moment->now_ns < self->holds_until_ns &&
                 i2c_model_hold_ns(moment->chip->i2c.model, moment->input) > 0;
    return holds ? DRIVE_LOW : DRIVE_NONE;
}
