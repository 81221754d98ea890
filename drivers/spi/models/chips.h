/* Every model of an SPI chip, behind one set of calls. */
#pragma once

#include "drivers/spi/models/config.h"
#include "drivers/spi/models/mcp3008.h"
#include "drivers/spi/models/st7789.h"
#include "drivers/spi/models/w25q.h"

#define SPI_UNDRIVEN 0xff

/* Zero at power-on. */
typedef union {
    mcp3008_t converter;
    w25q_t flash;
} spi_chip_state_t;

/* The select has risen. */
static void spi_chip_deselect(spi_chip_state_t *state, const spi_chip_t *chip, uint64_t now_ns)
{
    if (chip->model == SPI_MODEL_CONVERTER) {
        state->converter = (mcp3008_t){0};
    } else if (chip->model == SPI_MODEL_FLASH) {
        w25q_end_frame(&state->flash, chip->memory, now_ns);
    }
}

/* No bit of the result depends on a later bit of `in`. `is_data` is the level at `data_pin`. */
static uint8_t spi_chip_exchange(spi_chip_state_t *state, const spi_chip_t *chip, uint64_t now_ns,
                                 bool is_data, uint8_t in)
{
    switch (chip->model) {
    case SPI_MODEL_LOOPBACK:
        return in;
    case SPI_MODEL_CONVERTER:
        return mcp3008_exchange(&state->converter, chip, in);
    case SPI_MODEL_FLASH:
        return w25q_exchange(&state->flash, chip->memory, now_ns, in);
    case SPI_MODEL_DISPLAY:
        return st7789_exchange((st7789_t *)chip->memory.start, chip->identity, is_data, in);
    default:
        return SPI_UNDRIVEN;
    }
}
