/* The network queue, for a PD that must lose no buffer when it restarts. One use of each a step. */
#pragma once

#include "lib/net_queue.h"
#include "lib/step.h"

/* Reads the first descriptor, and has the step remove it. False if the queue is empty. */
static inline bool net_step_take(const net_queue_t *queue, net_descriptor_t *descriptor)
{
    uint16_t head = atomic_load_explicit(&queue->ring->head, memory_order_relaxed);
    if (!net_read_slot(queue, head, descriptor)) {
        return false;
    }
    STEP_STORE(&queue->ring->head, head + 1);
    return true;
}

/* False if the queue is full. */
static inline bool net_step_put(const net_queue_t *queue, uint64_t io_or_offset, uint16_t len)
{
    uint16_t tail = atomic_load_explicit(&queue->ring->tail, memory_order_relaxed);
    if (!net_write_slot(queue, tail, io_or_offset, len)) {
        return false;
    }
    STEP_STORE(&queue->ring->tail, tail + 1);
    return true;
}

/* Empties both queues, while the client is waiting in its PD_ATTACH call. */
static inline void net_reset(const net_connection_t *connection)
{
    connection->free.ring->tail = connection->free.ring->head;
    connection->active.ring->tail = connection->active.ring->head;
    connection->active.ring->consumer_signalled = 0;
}
