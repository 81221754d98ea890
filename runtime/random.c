/*
 * mbedTLS's CTR_DRBG, on AES-256. It changes its key after each request, which is costly beside
 * the four bytes that a TCP connection wants, so it is asked for a batch. Bytes are wiped as they
 * are handed out, and a later look at this memory tells nothing of earlier output.
 */
#include "runtime/random.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#include "mbedtls/ctr_drbg.h"
#include "mbedtls/platform_util.h"

#include "lib/entropy.h"
#include "lib/timer.h"
#include "runtime/app.h"
#include "runtime/clock.h"
#include "runtime/events.h"
#include "runtime/identity.h"

#define BATCH_BYTES 480
#define BATCHES_PER_SEED 128

static mbedtls_ctr_drbg_context generator;
static uint8_t batch[BATCH_BYTES];
static size_t unread_bytes;
static unsigned batches_since_seed;
static bool has_added_seed;
static bool has_tried_jitter;

static bool has_device(void)
{
    return app_config->peripherals.entropy != APP_NO_CHANNEL;
}

static int get_seed(void *unused, unsigned char *output, size_t bytes)
{
    (void)unused;
    uint64_t seed[ENTROPY_SEED_WORDS] = {0};
    PD_REQUIRE(bytes == sizeof(seed));
    if (!has_device()) {
        /* No secret, but it keeps two boards, or two boots, from choosing the same ports. */
        seed[0] = clock_time_ns();
        memcpy(&seed[1], identity_get()->mac, IDENTITY_MAC_BYTES);
    } else if (!entropy_get_seed(app_config->peripherals.entropy, seed)) {
        return MBEDTLS_ERR_CTR_DRBG_ENTROPY_SOURCE_FAILED;
    }
    memcpy(output, seed, sizeof(seed));
    mbedtls_platform_zeroize(seed, sizeof(seed));
    return 0;
}

static bool start_generator(void)
{
    mbedtls_ctr_drbg_init(&generator);
    mbedtls_ctr_drbg_set_entropy_len(&generator, ENTROPY_SEED_WORDS * sizeof(uint64_t));
    mbedtls_ctr_drbg_set_nonce_len(&generator, 0); /* The device has one seed ready at a time. */
    /* Its own reseeding would fail a request while the device is late, so refill() does that. */
    mbedtls_ctr_drbg_set_reseed_interval(&generator, INT_MAX);
    return mbedtls_ctr_drbg_seed(&generator, get_seed, NULL, NULL, 0) == 0;
}

static void refill(void)
{
    if (++batches_since_seed >= BATCHES_PER_SEED &&
        mbedtls_ctr_drbg_reseed(&generator, NULL, 0) == 0) {
        batches_since_seed = 0;
    }
    int result = mbedtls_ctr_drbg_random(&generator, batch, sizeof(batch));
    PD_REQUIRE(result == 0);
    unread_bytes = sizeof(batch);
}

void random_init(void)
{
    while (!start_generator()) {
        events_wait(TIME_NEVER);
    }
}

void random_add_seed(const uint8_t seed[RANDOM_SEED_BYTES])
{
    int result = mbedtls_ctr_drbg_update(&generator, seed, RANDOM_SEED_BYTES);
    PD_REQUIRE(result == 0);
    unread_bytes = 0; /* They came from the old key. */
    has_added_seed = true;
}

/* Only once: a bad source that was tried often enough would pass the tests by chance. */
static void add_jitter(void)
{
    uint8_t seed[RANDOM_SEED_BYTES];
    int result = random_gather_jitter(seed);
    has_tried_jitter = result != -ENOMEM;
    if (result == 0) {
        random_add_seed(seed);
    }
    mbedtls_platform_zeroize(seed, sizeof(seed));
}

bool random_is_secret(void)
{
    if (random_gather_jitter != NULL && !has_tried_jitter) {
        add_jitter();
    }
    return has_device() || has_added_seed;
}

void random_fill(void *buffer, size_t bytes)
{
    uint8_t *out = buffer;
    while (bytes > 0) {
        if (unread_bytes == 0) {
            refill();
        }
        size_t count = bytes < unread_bytes ? bytes : unread_bytes;
        uint8_t *unread = batch + sizeof(batch) - unread_bytes;
        memcpy(out, unread, count);
        memset(unread, 0, count);
        unread_bytes -= count;
        out += count;
        bytes -= count;
    }
}

uint32_t random_u32(void)
{
    uint32_t value;
    random_fill(&value, sizeof(value));
    return value;
}
