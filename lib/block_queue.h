/*
 * The sDDF block queues. There are no wake-up flags: notify after each batch.
 *
 * A client counts in blocks. Between the virtualiser and a driver the same fields count in
 * sectors, so that a partition may start at any of them.
 */
#pragma once

#include <stdatomic.h>

#include "lib/config.h"

#define BLOCK_BYTES 4096U
#define SECTOR_BYTES 512U
#define SECTORS_PER_BLOCK (BLOCK_BYTES / SECTOR_BYTES)

enum {
    BLOCK_READ,
    BLOCK_WRITE,
    BLOCK_FLUSH,   /* completes when every earlier write would survive a power cut */
    BLOCK_BARRIER, /* the same; and nothing later starts before it ends */
};

enum {
    BLOCK_OK,
    BLOCK_UNSPECIFIED,
    BLOCK_INVALID,
    BLOCK_IO_ERROR,
    BLOCK_NO_DEVICE,
};

/* Why a client has no blocks. */
typedef enum {
    BLOCK_GRANTED,
    BLOCK_TABLE_UNREADABLE,
    BLOCK_TABLE_CORRUPT,
    BLOCK_NO_PARTITION,
    BLOCK_PARTITION_OUTSIDE,
    BLOCK_PARTITION_OVERLAPS,
    BLOCK_NO_MEDIUM,
} block_problem_t;

typedef struct {
    uint32_t code;
    uint64_t io_or_offset;
    uint64_t block_number;
    uint16_t count;
    uint32_t id;
} block_request_t;

typedef struct {
    uint32_t status;
    uint16_t success_count;
    uint32_t id;
} block_response_t;

struct block_request_ring {
    _Atomic uint32_t head;
    _Atomic uint32_t tail;
    bool plugged; /* sDDF's; unused */
    block_request_t slots[];
};

struct block_response_ring {
    _Atomic uint32_t head;
    _Atomic uint32_t tail;
    block_response_t slots[];
};

struct block_info {
    char serial_number[64];
    bool read_only;
    _Atomic bool ready; /* set last */
    uint16_t sector_size, block_size, queue_depth, cylinders, heads, blocks;
    uint64_t capacity; /* in blocks, of which the last may be short */
    /* sDDF's structure ends here. */
    uint64_t sectors;
    block_problem_t problem;
};

_Static_assert(sizeof(block_request_t) == 32 && offsetof(block_request_t, id) == 28, "sDDF layout");
_Static_assert(sizeof(block_response_t) == 12, "sDDF layout");
_Static_assert(offsetof(struct block_request_ring, slots) == 16, "sDDF layout");
_Static_assert(offsetof(struct block_response_ring, slots) == 8, "sDDF layout");
_Static_assert(offsetof(struct block_info, capacity) == 80, "sDDF layout");

/* Each of these is false if its queue is full, or empty. The first four move no index. */

static inline bool block_write_request(const block_connection_t *queues, uint32_t tail,
                                       block_request_t request)
{
    if (tail - queues->requests->head >= queues->capacity) {
        return false;
    }
    queues->requests->slots[tail & (queues->capacity - 1)] = request;
    return true;
}

static inline bool block_read_request(const block_connection_t *queues, uint32_t head,
                                      block_request_t *request)
{
    if (queues->requests->tail == head) {
        return false;
    }
    *request = *(volatile block_request_t *)&queues->requests->slots[head & (queues->capacity - 1)];
    return true;
}

static inline bool block_write_response(const block_connection_t *queues, uint32_t tail,
                                        block_response_t response)
{
    if (tail - queues->responses->head >= queues->capacity) {
        return false;
    }
    /* Field by field, so that no padding from the stack reaches a client. */
    block_response_t *slot = &queues->responses->slots[tail & (queues->capacity - 1)];
    slot->status = response.status;
    slot->success_count = response.success_count;
    slot->id = response.id;
    return true;
}

static inline bool block_read_response(const block_connection_t *queues, uint32_t head,
                                       block_response_t *response)
{
    if (queues->responses->tail == head) {
        return false;
    }
    *response = queues->responses->slots[head & (queues->capacity - 1)];
    return true;
}

static inline bool block_put_request(const block_connection_t *queues, block_request_t request)
{
    uint32_t tail = queues->requests->tail;
    return block_write_request(queues, tail, request) && (queues->requests->tail = tail + 1, true);
}

static inline bool block_take_request(const block_connection_t *queues, block_request_t *request)
{
    uint32_t head = queues->requests->head;
    return block_read_request(queues, head, request) && (queues->requests->head = head + 1, true);
}

static inline bool block_put_response(const block_connection_t *queues, block_response_t response)
{
    uint32_t tail = queues->responses->tail;
    return block_write_response(queues, tail, response) &&
           (queues->responses->tail = tail + 1, true);
}

static inline bool block_take_response(const block_connection_t *queues, block_response_t *response)
{
    uint32_t head = queues->responses->head;
    return block_read_response(queues, head, response) &&
           (queues->responses->head = head + 1, true);
}
