#pragma once

#include "lib/i2c_config.h"

#define I2C_CHIPS_MAX 16
#define I2C_CHIP_INPUT_BYTES 16

typedef enum {
    MODEL_PN532,
    MODEL_DS3231,
    MODEL_ADS1115,
    MODEL_ADS1015,
    MODEL_WRITE_ONLY,
    MODEL_REFUSES_DATA,
    MODEL_HOLDS_CLOCK,
} i2c_model_t;

typedef struct {
    i2c_model_t model;
    uint8_t address;
} i2c_chip_t;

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
