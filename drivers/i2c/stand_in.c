/*
 * An I2C host for a board that has none. There is no bus: the chips are models in this PD, behind
 * the same queues as real ones. Three of them misbehave, for trying a program's error handling.
 */
#include "drivers/i2c/host.h"
#include "drivers/i2c/models/ads1115.h"
#include "drivers/i2c/models/ds3231.h"
#include "drivers/i2c/models/pn532.h"
#include "lib/rtc.h"

typedef struct {
    uint32_t under_way; /* for drivers/i2c/host.h */
    union {
        pn532_t pn532;
        ds3231_t ds3231;
        ads1115_t ads1115;
        uint8_t reads;
    } chips[I2C_CHIPS_MAX];
} state_t;

/* Holds the clock for as many milliseconds as its input says. It answers the count of its reads. */
static i2c_error_t hold_clock(uint8_t *reads, const volatile uint8_t *input,
                              const i2c_message_t *message)
{
    uint64_t hold_ns = (input[0] | input[1] << 8) * NS_PER_MS;
    *reads += message->reads;
    task_sleep(hold_ns < message->timeout_ns ? hold_ns : message->timeout_ns);
    if (message->reads) {
        memset(message->data, *reads, message->bytes);
    }
    return hold_ns > message->timeout_ns ? I2C_TIMEOUT : I2C_OK;
}

static i2c_error_t converse(uint32_t index, const i2c_message_t *message, uint16_t *acknowledged)
{
    state_t *state = (state_t *)config->state.start;
    const volatile uint8_t *input = config->inputs.start + (size_t)index * I2C_CHIP_INPUT_BYTES;
    i2c_model_t model = config->chips[index].model;
    if (model == MODEL_WRITE_ONLY) {
        return message->reads ? I2C_NACK : I2C_OK;
    }
    if (model == MODEL_REFUSES_DATA) {
        *acknowledged = !message->reads;
        return message->reads || message->bytes > 0 ? I2C_NACK : I2C_OK;
    }
    if (model == MODEL_HOLDS_CLOCK) {
        return hold_clock(&state->chips[index].reads, input, message);
    }
    if (model == MODEL_ADS1115 || model == MODEL_ADS1015) {
        ads1115_world_t world = {(const volatile int32_t *)input, model == MODEL_ADS1015,
                                 timer_now_ns()};
        if (message->reads) {
            ads1115_read(&state->chips[index].ads1115, &world, message->data, message->bytes);
        } else {
            ads1115_write(&state->chips[index].ads1115, &world, message->data, message->bytes);
        }
    } else if (model == MODEL_PN532 && message->reads) {
        pn532_read(&state->chips[index].pn532, input, message->data, message->bytes);
    } else if (model == MODEL_PN532) {
        pn532_write(&state->chips[index].pn532, message->data, message->bytes);
    } else if (message->reads) {
        ds3231_read(&state->chips[index].ds3231, (int64_t)rtc_get_time_s(config->rtc), input,
                    message->data, message->bytes);
    } else {
        ds3231_write(&state->chips[index].ds3231, (int64_t)rtc_get_time_s(config->rtc),
                     message->data, message->bytes);
    }
    return I2C_OK;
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
