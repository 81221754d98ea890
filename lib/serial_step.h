/* The serial queue, for a PD that must neither lose nor repeat a byte when it restarts. */
#pragma once

#include "lib/pd.h"
#include "lib/serial_queue.h"
#include "lib/step.h"

/* Puts in `to`, unpublished, as many of the first `count` bytes of `from` as fit. */
static inline uint32_t serial_copy(const serial_queue_t *from, const serial_queue_t *to,
                                   uint32_t count)
{
    uint32_t room = serial_room(to);
    count = count < room ? count : room;
    for (uint32_t index = 0; index < count; index++) {
        serial_put(to, index, serial_peek(from, index));
    }
    return count;
}

/* Ends the step, which also frees `count` bytes. */
static inline void serial_commit_consuming(const serial_queue_t *queue, uint32_t count)
{
    STEP_STORE(&queue->ring->head, queue->ring->head + count);
    step_commit();
    if (serial_take_room_request(queue)) {
        microkit_notify(queue->channel);
    }
}

/* Moves as many of the first `count` bytes as fit, and returns how many. */
static inline uint32_t serial_pass(const serial_queue_t *from, const serial_queue_t *to,
                                   uint32_t count)
{
    /* Asking first costs at most a spare signal, and needs no loop that a client could prolong. */
    if (count > serial_room(to)) {
        serial_request_room(to);
    }
    count = serial_copy(from, to, count);
    if (count > 0) {
        STEP_STORE(&to->ring->tail, to->ring->tail + count);
        serial_commit_consuming(from, count);
        microkit_notify(to->channel);
    }
    return count;
}
