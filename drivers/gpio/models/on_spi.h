/*
 * Puts one of drivers/spi's models on four pins, in modes 0 and 3. Those take a whole byte, so each
 * bit that goes out comes from a copy of the chip, which is given the bits that have come so far.
 */
#pragma once

#include "drivers/gpio/models/moment.h"
#include "drivers/spi/models/chips.h"

enum {
    SPI_CLOCK,
    SPI_TO_CHIP,
    SPI_FROM_CHIP,
    SPI_SELECT,
};

typedef struct {
    spi_chip_state_t chip;
    uint8_t bits, heard; /* of the byte that is under way, from the top */
    bool sends_one;
} on_spi_t;

/* A display's state is too large to copy, so a display cannot be read. */
static bool on_spi_next_bit(const on_spi_t *self, const moment_t *moment)
{
    if (moment->chip->spi.model == SPI_MODEL_DISPLAY) {
        return false;
    }
    spi_chip_state_t copy = self->chip;
    uint8_t out = spi_chip_exchange(&copy, &moment->chip->spi, moment->now_ns, false, self->heard);
    return out >> (7 - self->bits % 8) & 1;
}

static void on_spi_sense(on_spi_t *self, const moment_t *moment)
{
    const spi_chip_t *chip = &moment->chip->spi;
    if (level_at(moment, SPI_SELECT)) {
        if (moment->role == SPI_SELECT) {
            spi_chip_deselect(&self->chip, chip, moment->now_ns);
            self->bits = self->heard = 0;
        }
    } else if (moment->role == SPI_CLOCK && level_at(moment, SPI_CLOCK)) {
        self->heard |= level_at(moment, SPI_TO_CHIP) << (7 - self->bits % 8);
        if (++self->bits >= 8) {
            spi_chip_exchange(&self->chip, chip, moment->now_ns, moment->levels[chip->data_pin],
                              self->heard);
            self->bits = self->heard = 0;
        }
    } else if (moment->role == SPI_CLOCK || moment->role == SPI_SELECT) {
        self->sends_one = on_spi_next_bit(self, moment);
    }
}

static drive_t on_spi_drive(const on_spi_t *self, const moment_t *moment)
{
    if (moment->role != SPI_FROM_CHIP || level_at(moment, SPI_SELECT)) {
        return DRIVE_NONE;
    }
    bool is_wire = moment->chip->spi.model == SPI_MODEL_LOOPBACK;
    return (is_wire ? level_at(moment, SPI_TO_CHIP) : self->sends_one) ? DRIVE_HIGH : DRIVE_LOW;
}
