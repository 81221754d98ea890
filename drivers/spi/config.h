#pragma once

#include "drivers/spi/models/config.h"
#include "lib/spi_config.h"

typedef struct {
    device_t device;
    uint8_t timer;
    region_t state;
    spi_connection_t virt;
    /* For a real host: */
    uint8_t soc;
    uint8_t gpio;
    uint8_t select_pins[SPI_SELECTS_MAX];
    uint32_t select_count;
    uint32_t clock_hz;
    /* For the stand-in: */
    spi_chip_t chips[SPI_SELECTS_MAX]; /* by select */
    uint8_t *levels;                   /* of the stand-in pins */
} spi_driver_config_t;
