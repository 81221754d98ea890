/*
 * What every I2C host's driver has in common: it turns transactions into messages on the bus.
 *
 * Maps:   queues and data that it shares with the virtualiser.
 * Trusts: the virtualiser, which has checked each transaction and laid its data end to end.
 * State:  whether a transaction is under way. A restart fails it: a chip may have acted on a part.
 */
#pragma once

#include "drivers/i2c/config.h"
#include "drivers/task.h"
#include "lib/i2c_queue.h"
#include "lib/step.h"

#define KHZ_DEFAULT 100U
#define TIMEOUT_DEFAULT_MS 50U
#define TIMEOUT_MAX_MS 1000U

/* A start, or a repeated start; the address; the bytes; and perhaps a stop. */
typedef struct {
    uint8_t address;
    bool reads, stops;
    uint8_t *data;
    size_t bytes;
    uint32_t khz;
    uint64_t timeout_ns; /* for each byte */
} i2c_message_t;

/* The driver's part. After an error the bus is free. It counts the address as a byte. */
static i2c_error_t transfer(const i2c_message_t *message, uint16_t *acknowledged);
static void stop(void);

static const i2c_driver_config_t *const config = PD_CONFIG;

static i2c_response_t carry_out(uint64_t head)
{
    const i2c_command_t *header = i2c_slot(&config->virt, head);
    uint32_t count = header->header.batch_len, timeout_ms = header->header.timeout_ms;
    timeout_ms = timeout_ms == 0 ? TIMEOUT_DEFAULT_MS : timeout_ms;
    i2c_message_t message = {
        .address = header->header.address,
        .khz = header->header.khz == 0 ? KHZ_DEFAULT : header->header.khz,
        .timeout_ns = (timeout_ms < TIMEOUT_MAX_MS ? timeout_ms : TIMEOUT_MAX_MS) * NS_PER_MS,
    };
    i2c_response_t response = {.address = message.address};
    if (count == 0) {
        stop();
    }
    for (uint32_t index = 1; response.error == I2C_OK && index <= count;) {
        const i2c_command_t *first = i2c_slot(&config->virt, head + index);
        response.failed_command = index - 1;
        message.data = (uint8_t *)first->data;
        if (first->flags & I2C_WRITE_READ) {
            message.reads = message.stops = false;
            message.bytes = 1;
            response.error = transfer(&message, &response.acknowledged);
        }
        message.reads = i2c_reads(first);
        message.bytes = 0;
        do {
            message.bytes += i2c_slot(&config->virt, head + index)->data_len;
            message.stops = i2c_slot(&config->virt, head + index)->flags & I2C_STOP;
            index++;
        } while (index <= count && (i2c_slot(&config->virt, head + index)->flags & I2C_CONTINUE));
        if (response.error == I2C_OK) {
            response.error = transfer(&message, &response.acknowledged);
        }
    }
    return response;
}

/* The first word of the driver's state. */
static inline volatile uint32_t *is_under_way(void)
{
    return (volatile uint32_t *)config->state.start;
}

static void serve_forever(void)
{
    const i2c_connection_t *virt = &config->virt;
    for (;; task_wait(TIME_NEVER)) {
        for (uint32_t head; (head = virt->requests->head) != virt->requests->tail;) {
            const i2c_command_t *header = i2c_slot(virt, head);
            i2c_response_t response = {.address = header->header.address, .error = I2C_OTHER};
            if (!*is_under_way()) {
                *is_under_way() = true;
                response = carry_out(head);
            }
            i2c_write_response(virt, virt->responses->tail, response);
            STEP_STORE(is_under_way(), false);
            STEP_STORE(&virt->requests->head, head + 1 + header->header.batch_len);
            STEP_STORE(&virt->responses->tail, virt->responses->tail + 1);
            step_commit();
            microkit_notify(virt->channel);
        }
    }
}
