/* For the configurations of those who speak I2C. As lib/config.h, it holds only declarations. */
#pragma once

#include "lib/config.h"

#define I2C_BUSES_MAX 6

typedef struct {
    struct i2c_request_ring *requests;
    struct i2c_response_ring *responses;
    region_t data;
    uint8_t channel;
} i2c_connection_t;
