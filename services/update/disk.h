/* The updater's partitions, one request at a time. */
#pragma once

#include <string.h>

#include "lib/block_queue.h"
#include "services/update/format.h"
#include "services/update/waiting.h"

#define DISK_PATIENCE_NS (20 * NS_PER_S)

/* Each request gets one response, so this also waits out one that an earlier life has left. */
static bool disk_await_idle(const updater_disk_t *partition)
{
    const block_connection_t *disk = &partition->queues;
    uint64_t deadline_ns = timer_now_ns() + DISK_PATIENCE_NS;
    while (!disk->info->ready || disk->responses->tail != disk->requests->tail) {
        if (!wait_before(deadline_ns)) {
            return false;
        }
    }
    return true;
}

static bool disk_request(const updater_disk_t *partition, uint32_t code, uint64_t block,
                         size_t bytes)
{
    const block_connection_t *disk = &partition->queues;
    disk->responses->head = disk->responses->tail;
    uint16_t count = (bytes + BLOCK_BYTES - 1) / BLOCK_BYTES;
    PD_REQUIRE(block_put_request(disk, (block_request_t){code, 0, block, count, 0}));
    microkit_notify(disk->channel);
    block_response_t response;
    return disk_await_idle(partition) && block_take_response(disk, &response) &&
           response.status == BLOCK_OK;
}

/* BLOCK_READ or BLOCK_WRITE. Zeros fill a last block that is short. */
static bool disk_transfer(const updater_disk_t *partition, uint32_t code, uint64_t block,
                          void *data, size_t bytes)
{
    region_t buffer = partition->buffer;
    for (size_t done = 0; done < bytes; done += buffer.bytes) {
        size_t part = bytes - done < buffer.bytes ? bytes - done : buffer.bytes;
        if (!disk_await_idle(partition)) {
            return false;
        }
        if (code == BLOCK_WRITE) {
            memcpy(buffer.start, (uint8_t *)data + done, part);
            memset(buffer.start + part, 0, -part % BLOCK_BYTES);
        }
        if (!disk_request(partition, code, block + done / BLOCK_BYTES, part)) {
            return false;
        }
        if (code == BLOCK_READ) {
            memcpy((uint8_t *)data + done, buffer.start, part);
        }
    }
    return true;
}

static bool disk_flush(const updater_disk_t *partition)
{
    return disk_await_idle(partition) && disk_request(partition, BLOCK_FLUSH, 0, 0);
}

/* Sets `blocks` to how many whole ones it has. */
static outcome_t disk_open(const updater_disk_t *partition, uint64_t *blocks)
{
    const struct block_info *info = partition->queues.info;
    if (!disk_await_idle(partition) || info->problem == BLOCK_TABLE_UNREADABLE) {
        return OUTCOME_DISK_FAILED;
    }
    *blocks = info->sectors / SECTORS_PER_BLOCK;
    return info->problem == BLOCK_GRANTED ? OUTCOME_FINE : OUTCOME_NO_PARTITION;
}
