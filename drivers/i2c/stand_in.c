/*
 * An I2C host for a board that has none. There is no bus: the chips are models in this PD, behind
 * the same queues as real ones.
 */
#include "drivers/i2c/host.h"
#include "drivers/i2c/models/chips.h"
#include "lib/rtc.h"

typedef struct {
    uint32_t under_way; /* for drivers/i2c/host.h */
    i2c_chip_state_t chips[I2C_CHIPS_MAX];
} state_t;

static int64_t time_of_day_s(void)
{
    return (int64_t)rtc_get_time_s(config->rtc);
}

static i2c_error_t converse(uint32_t index, const i2c_message_t *message, uint16_t *acknowledged)
{
    i2c_chip_state_t *chip = &((state_t *)config->state.start)->chips[index];
    const volatile uint8_t *input = config->inputs.start + (size_t)index * I2C_CHIP_INPUT_BYTES;
    i2c_model_t model = config->chips[index].model;
    if (!i2c_model_answers(model, message->reads)) {
        return I2C_NACK;
    }
    if (message->reads) {
        i2c_model_read(model, chip, input, message->data, message->bytes);
    } else if (message->bytes > 0 && !i2c_model_takes_data(model)) {
        *acknowledged = 1;
        return I2C_NACK;
    } else {
        i2c_model_write(model, chip, input, message->data, message->bytes);
    }
    uint64_t hold_ns = i2c_model_hold_ns(model, input);
    task_sleep(hold_ns < message->timeout_ns ? hold_ns : message->timeout_ns);
    return hold_ns > message->timeout_ns ? I2C_TIMEOUT : I2C_OK;
}

static i2c_error_t transfer(const i2c_message_t *message, uint16_t *acknowledged)
{
    *acknowledged = 0;
    for (uint32_t index = 0; index < config->chip_count; index++) {
        if (config->chips[index].address == message->address) {
            return converse(index, message, acknowledged);
        }
    }
    return I2C_NACK;
}

static void stop(void)
{
}

void init(void)
{
    PD_REQUIRE(sizeof(state_t) <= config->state.bytes);
    task_start(&config->device, config->timer, serve_forever);
}
