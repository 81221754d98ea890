/* The updater's partition, one request at a time. */
#pragma once

#include <string.h>

#include "lib/block_queue.h"
#include "services/update/waiting.h"

#define DISK_PATIENCE_NS (20 * NS_PER_S)

/* Each request gets one response, so this also waits out one that an earlier life has left. */
static bool disk_await_idle(void)
{
    const block_connection_t *disk = &config->disk;
    uint64_t deadline_ns = timer_now_ns() + DISK_PATIENCE_NS;
    while (!disk->info->ready || disk->responses->tail != disk->requests->tail) {
        if (!wait_before(deadline_ns)) {
            return false;
        }
    }
    return true;
}

static bool disk_request(uint32_t code, uint64_t block, size_t bytes)
{
    const block_connection_t *disk = &config->disk;
    disk->responses->head = disk->responses->tail;
    uint16_t count = (bytes + BLOCK_BYTES - 1) / BLOCK_BYTES;
    PD_REQUIRE(block_put_request(disk, (block_request_t){code, 0, block, count, 0}));
    microkit_notify(disk->channel);
    block_response_t response;
    return disk_await_idle() && block_take_response(disk, &response) && response.status == BLOCK_OK;
}

/* BLOCK_READ or BLOCK_WRITE. Zeros fill a last block that is short. */
static bool disk_transfer(uint32_t code, uint64_t block, void *data, size_t bytes)
{
    region_t buffer = config->disk_buffer;
    for (size_t done = 0; done < bytes; done += buffer.bytes) {
        size_t part = bytes - done < buffer.bytes ? bytes - done : buffer.bytes;
        if (!disk_await_idle()) {
            return false;
        }
        if (code == BLOCK_WRITE) {
            memcpy(buffer.start, (uint8_t *)data + done, part);
            memset(buffer.start + part, 0, -part % BLOCK_BYTES);
        }
        if (!disk_request(code, block + done / BLOCK_BYTES, part)) {
            return false;
        }
        if (code == BLOCK_READ) {
            memcpy((uint8_t *)data + done, buffer.start, part);
        }
    }
    return true;
}

static bool disk_flush(void)
{
    return disk_await_idle() && disk_request(BLOCK_FLUSH, 0, 0);
}
