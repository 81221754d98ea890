#pragma once

#include "drivers/i2c/models/config.h"
#include "lib/i2c_config.h"

#define I2C_CHIPS_MAX 16

typedef struct {
    device_t device;
    uint8_t timer;
    region_t state;
    i2c_connection_t virt;
    /* For a real host: */
    uint8_t soc;
    uint8_t gpio; /* by which it moves its own lines, to clear the bus */
    uint8_t clock_pin, data_pin;
    uint32_t clock_hz;
    /* For the stand-in: */
    uint8_t rtc;
    i2c_chip_t chips[I2C_CHIPS_MAX];
    uint32_t chip_count;
    region_t inputs; /* what each chip senses; the host tool writes it */
} i2c_driver_config_t;
