/* A model of an I2C chip, as the host tool describes it. It holds only declarations. */
#pragma once

#include "lib/config.h"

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
