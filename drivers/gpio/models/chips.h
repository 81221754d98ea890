/* Every model of a chip on pins, behind one set of calls. */
#pragma once

#include "drivers/gpio/models/dht.h"
#include "drivers/gpio/models/ds18b20.h"
#include "drivers/gpio/models/on_i2c.h"
#include "drivers/gpio/models/on_spi.h"
#include "drivers/gpio/models/ws2812.h"

/* Zero at power-on. */
typedef union {
    ds18b20_t ds18b20;
    dht_t dht;
    ws2812_t ws2812;
    on_i2c_t i2c;
    on_spi_t spi;
} chip_state_t;

/* Whether the chip comes with a resistor that pulls this pin of its own up. */
static bool chip_pulls_up(const chip_t *chip, unsigned role)
{
    return chip->kind == CHIP_ON_SPI ? role == SPI_SELECT : chip->kind != CHIP_WS2812;
}

/* Whether it ever drives this pin of its own. */
static bool chip_may_drive(const chip_t *chip, unsigned role)
{
    return chip->kind == CHIP_ON_SPI ? role == SPI_FROM_CHIP : chip->kind != CHIP_WS2812;
}

/* The board or the host has changed a level. */
static void chip_sense(chip_state_t *state, const moment_t *moment)
{
    switch (moment->chip->kind) {
    case CHIP_DS18B20:
        ds18b20_sense(&state->ds18b20, moment);
        break;
    case CHIP_DHT11:
    case CHIP_DHT22:
        dht_sense(&state->dht, moment);
        break;
    case CHIP_WS2812:
        ws2812_sense(&state->ws2812, moment);
        break;
    case CHIP_ON_I2C:
        on_i2c_sense(&state->i2c, moment);
        break;
    case CHIP_ON_SPI:
        on_spi_sense(&state->spi, moment);
        break;
    }
}

static drive_t chip_drive(chip_state_t *state, const moment_t *moment)
{
    switch (moment->chip->kind) {
    case CHIP_DS18B20:
        return ds18b20_drive(&state->ds18b20, moment);
    case CHIP_DHT11:
    case CHIP_DHT22:
        return dht_drive(&state->dht, moment);
    case CHIP_ON_I2C:
        return on_i2c_drive(&state->i2c, moment);
    case CHIP_ON_SPI:
        return on_spi_drive(&state->spi, moment);
    default:
        return DRIVE_NONE;
    }
}
