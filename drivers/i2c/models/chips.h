/*
 * Every model of an I2C chip, a message at a time. Three of them misbehave, for trying a program's
 * error handling.
 */
#pragma once

#include "drivers/i2c/models/ads1115.h"
#include "drivers/i2c/models/config.h"
#include "drivers/i2c/models/ds3231.h"
#include "drivers/i2c/models/pn532.h"

typedef union {
    pn532_t pn532;
    ds3231_t ds3231;
    ads1115_t ads1115;
    uint8_t reads; /* The chip that holds the clock answers with their count. */
} i2c_chip_state_t;

/* The driver's part. */
static int64_t time_of_day_s(void);

/* Whether it acknowledges its address. */
static bool i2c_model_answers(i2c_model_t model, bool reads)
{
    return !reads || (model != MODEL_WRITE_ONLY && model != MODEL_REFUSES_DATA);
}

static bool i2c_model_takes_data(i2c_model_t model)
{
    return model != MODEL_REFUSES_DATA;
}

/* For how long it holds the clock in each message. */
static uint64_t i2c_model_hold_ns(i2c_model_t model, const volatile uint8_t *input)
{
    return model == MODEL_HOLDS_CLOCK ? (input[0] | input[1] << 8) * NS_PER_MS : 0;
}

static bool is_converter(i2c_model_t model)
{
    return model == MODEL_ADS1115 || model == MODEL_ADS1015;
}

static ads1115_world_t converter_world(i2c_model_t model, const volatile uint8_t *input)
{
    return (ads1115_world_t){(const volatile int32_t *)input, model == MODEL_ADS1015,
                             timer_now_ns()};
}

static void i2c_model_read(i2c_model_t model, i2c_chip_state_t *chip, const volatile uint8_t *input,
                           uint8_t *data, size_t bytes)
{
    if (model == MODEL_PN532) {
        pn532_read(&chip->pn532, input, data, bytes);
    } else if (model == MODEL_DS3231) {
        ds3231_read(&chip->ds3231, time_of_day_s(), input, data, bytes);
    } else if (is_converter(model)) {
        ads1115_world_t world = converter_world(model, input);
        ads1115_read(&chip->ads1115, &world, data, bytes);
    } else {
        memset(data, ++chip->reads, bytes);
    }
}

static void i2c_model_write(i2c_model_t model, i2c_chip_state_t *chip,
                            const volatile uint8_t *input, const uint8_t *data, size_t bytes)
{
    if (model == MODEL_PN532) {
        pn532_write(&chip->pn532, data, bytes);
    } else if (model == MODEL_DS3231) {
        ds3231_write(&chip->ds3231, time_of_day_s(), data, bytes);
    } else if (is_converter(model)) {
        ads1115_world_t world = converter_world(model, input);
        ads1115_write(&chip->ads1115, &world, data, bytes);
    }
}
