/*
 * The sDDF I2C queues.
 *
 * A transaction is a header and then its commands, published together and answered by one response.
 * What is read lands in the commands' own memory. Notify after each transaction or response.
 *
 * Here a consumer takes a transaction out of its queue only after it has answered. So an empty
 * request queue means that nothing is under way, even to a producer that has just been restarted.
 */
#pragma once

#include <stdatomic.h>

#include "lib/i2c_config.h"

#define I2C_SLOTS 254U /* of which one stays empty */
#define I2C_COMMAND_BYTES_MAX 255U
#define I2C_ADDRESS_MAX 0x7fU

#define I2C_HEAD 0x01U
#define I2C_READ 0x02U
#define I2C_WRITE_READ 0x04U /* send the first byte, and then read over all of them */
#define I2C_STOP 0x08U
#define I2C_CONTINUE 0x10U /* sDDF's RSTART: more of the command before, with no new start */

/* Protected calls to the virtualiser, with an address. The reply's label is 0 if it is granted. */
enum {
    I2C_CLAIM = 1,
    I2C_RELEASE = 2,
};

typedef enum {
    I2C_OK,
    I2C_MALFORMED_TRANSACTION,
    I2C_MALFORMED_HEADER,
    I2C_NOT_PERMITTED,
    I2C_TIMEOUT,
    I2C_NACK,
    I2C_OTHER = 8,
} i2c_error_t;

typedef struct {
    union {
        uintptr_t data; /* in the producer's address space */
        struct {
            uint16_t batch_len;
            uint8_t address;
            /* Padding in sDDF; 0 asks for the default. */
            uint16_t khz;
            uint16_t timeout_ms; /* for each byte */
        } header;
    };
    uint8_t data_len;
    uint8_t flags;
} i2c_command_t;

typedef struct {
    uint64_t failed_command;
    uint8_t address;
    uint16_t
        acknowledged; /* padding in sDDF: after a NACK, the bytes before it, with the address */
    int32_t error;
} i2c_response_t;

struct i2c_request_ring {
    uint32_t staged_tail; /* sDDF's; the producer's own */
    _Atomic uint32_t tail;
    _Atomic uint32_t head;
    i2c_command_t slots[I2C_SLOTS];
};

struct i2c_response_ring {
    _Atomic uint32_t tail;
    _Atomic uint32_t head;
    i2c_response_t slots[I2C_SLOTS];
};

_Static_assert(sizeof(i2c_command_t) == 16 && offsetof(i2c_command_t, flags) == 9, "sDDF layout");
_Static_assert(offsetof(i2c_command_t, header.address) == 2, "sDDF layout");
_Static_assert(sizeof(i2c_response_t) == 16 && offsetof(i2c_response_t, error) == 12,
               "sDDF layout");
_Static_assert(offsetof(struct i2c_request_ring, slots) == 16, "sDDF layout");
_Static_assert(offsetof(struct i2c_response_ring, slots) == 8, "sDDF layout");

/*
 * Count on from a transaction's header in 64 bits. 254 does not divide 2^32, so entries on either
 * side of the indices' wrap would otherwise share slots.
 */
static inline i2c_command_t *i2c_slot(const i2c_connection_t *queues, uint64_t index)
{
    return &queues->requests->slots[index % I2C_SLOTS];
}

static inline bool i2c_reads(const i2c_command_t *command)
{
    return command->flags & (I2C_READ | I2C_WRITE_READ);
}

/* Field by field, so that no padding from the stack reaches a client. It moves no index. */
static inline void i2c_write_response(const i2c_connection_t *queues, uint32_t tail,
                                      i2c_response_t response)
{
    i2c_response_t *slot = &queues->responses->slots[tail % I2C_SLOTS];
    slot->failed_command = response.failed_command;
    slot->address = response.address;
    slot->acknowledged = response.acknowledged;
    slot->error = response.error;
}
