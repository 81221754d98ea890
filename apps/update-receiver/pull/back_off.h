/* How long to wait before the next poll. `chance` is random, so that a fleet does not keep step. */
#pragma once

#include <stdint.h>

#include "runtime/macros.h"

#define FIRST_POLL_MS_MAX 10000
#define FIRST_RETRY_MS_MAX 4000
#define RETRY_MS_MAX 3600000 /* unless the interval is longer */
#define RETRY_AFTER_S_MAX 86400

static inline uint64_t between(uint64_t least, uint64_t most, uint32_t chance)
{
    return least + chance % (most - least + 1);
}

static inline uint64_t first_poll_ms(uint64_t interval_ms, uint32_t chance)
{
    return between(0, MIN(interval_ms / 10, FIRST_POLL_MS_MAX), chance);
}

/* `failures` counts the polls in a row that have failed. */
static inline uint64_t next_poll_ms(uint64_t interval_ms, uint32_t failures, uint32_t chance)
{
    if (failures == 0) {
        return between(interval_ms - interval_ms / 10, interval_ms + interval_ms / 10, chance);
    }
    uint64_t doubled_ms = MIN(interval_ms, FIRST_RETRY_MS_MAX) << MIN(failures - 1, 32);
    uint64_t most_ms = MIN(doubled_ms, MAX(interval_ms, RETRY_MS_MAX));
    return between(most_ms / 2, most_ms, chance);
}

/* The least wait, after a reply with Retry-After. */
static inline uint64_t retry_after_ms(uint64_t asked_s, uint32_t chance)
{
    uint64_t asked_ms = 1000 * MIN(asked_s, RETRY_AFTER_S_MAX);
    return between(asked_ms, asked_ms + asked_ms / 4, chance);
}
