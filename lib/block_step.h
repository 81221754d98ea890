/* The block queues, for a PD that must lose no request when it restarts. As lib/net_step.h. */
#pragma once

#include "lib/block_queue.h"
#include "lib/step.h"

static inline bool block_step_put_request(const block_connection_t *queues, block_request_t request)
{
    uint32_t tail = queues->requests->tail;
    return block_write_request(queues, tail, request) &&
           (STEP_STORE(&queues->requests->tail, tail + 1), true);
}

static inline bool block_step_take_request(const block_connection_t *queues,
                                           block_request_t *request)
{
    uint32_t head = queues->requests->head;
    return block_read_request(queues, head, request) &&
           (STEP_STORE(&queues->requests->head, head + 1), true);
}

static inline bool block_step_put_response(const block_connection_t *queues,
                                           block_response_t response)
{
    uint32_t tail = queues->responses->tail;
    return block_write_response(queues, tail, response) &&
           (STEP_STORE(&queues->responses->tail, tail + 1), true);
}

static inline bool block_step_take_response(const block_connection_t *queues,
                                            block_response_t *response)
{
    uint32_t head = queues->responses->head;
    return block_read_response(queues, head, response) &&
           (STEP_STORE(&queues->responses->head, head + 1), true);
}
