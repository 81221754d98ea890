/* A seed from the variation in how long the processor takes over a fixed task, by jitterentropy. */
#include <arch.h>

#include "jitterentropy.h"

#include "lib/pd.h"
#include "runtime/random.h"

/* Without this, the library tests its samples' health only as it starts. */
#define FLAGS (JENT_FORCE_FIPS | JENT_DISABLE_INTERNAL_TIMER)
#define DEFAULT_OVERSAMPLING 0

/* What it walks through to miss the cache. A small app's heap has no room for it. */
static uint8_t walked[JENT_MEMORY_SIZE];

void jent_get_nstime(uint64_t *ticks)
{
    *ticks = arch_counter();
}

void *jent_zalloc(size_t bytes)
{
    return bytes == sizeof(walked) ? walked : calloc(1, bytes);
}

void jent_zfree(void *memory, unsigned bytes)
{
    if (memory != NULL) {
        jent_memset_secure(memory, bytes);
    }
    if (memory != walked) {
        free(memory);
    }
}

static int collect(uint8_t seed[RANDOM_SEED_BYTES])
{
    int result = jent_entropy_init_ex(DEFAULT_OVERSAMPLING, FLAGS);
    if (result != 0) {
        return result;
    }
    struct rand_data *collector = jent_entropy_collector_alloc(DEFAULT_OVERSAMPLING, FLAGS);
    if (collector == NULL) {
        return EMEM;
    }
    ssize_t bytes = jent_read_entropy(collector, (char *)seed, RANDOM_SEED_BYTES);
    jent_entropy_collector_free(collector);
    return bytes == RANDOM_SEED_BYTES ? 0 : EHEALTH;
}

int random_gather_jitter(uint8_t seed[RANDOM_SEED_BYTES])
{
    int result = collect(seed);
    if (result == 0 || result == EMEM) {
        return result == 0 ? 0 : -ENOMEM;
    }
    if (result == ENOTIME || result == ECOARSETIME || result == ENOMONOTONIC) {
        pd_notice("jitterentropy has failed its health tests: the counter is too coarse");
    } else {
        pd_notice("jitterentropy has failed its health tests: the timings are too regular");
    }
    return -EIO;
}
