/* I2C on any two of the app's pins, which must be open drains. */
#pragma once

#include "runtime/i2c.h"
#include "runtime/waveform/sequence.h"

typedef struct soft_i2c {
    sequence_t sequence;
    i2c_transfer_t *transfer;
    uint8_t clock_pin, data_pin;
    /* All three are true for a whole transfer. */
    bool starts, sends_address, refuses_last_byte;
    /* The rest is this file's own, and starts as zeros. */
    uint8_t ending, spare_byte;
    uint64_t retry_ns, give_up_ns;
} soft_i2c_t;

/* As i2c_advance(). A transfer that is given up on is finished before the next begins. */
bool soft_i2c_advance(soft_i2c_t *soft, soft_i2c_t **under_way);

/* When it can next advance. */
uint64_t soft_i2c_due_ns(const soft_i2c_t *soft);
