/* Seeds for a client's own generator: a protected call to the entropy device's driver. */
#pragma once

#include "lib/pd.h"

#define ENTROPY_SEED_WORDS 4

enum {
    ENTROPY_GET_SEED = 0,
};

/* False if the device has not yet made one. The driver then notifies when it has. */
static inline bool entropy_get_seed(microkit_channel entropy, uint64_t seed[ENTROPY_SEED_WORDS])
{
    microkit_msginfo reply = pd_call(entropy, ENTROPY_GET_SEED, 0);
    if (microkit_msginfo_get_count(reply) != ENTROPY_SEED_WORDS) {
        return false;
    }
    for (unsigned word = 0; word < ENTROPY_SEED_WORDS; word++) {
        seed[word] = microkit_mr_get(word);
    }
    return true;
}
