/*
 * ChaCha20 with key erasure: each batch of output begins with the key for the next, and bytes are
 * wiped as they are handed out, so a later look at this memory tells nothing of earlier output.
 */
#include "micropython-port/random.h"

#include "py/mperrno.h"
#include "py/mphal.h"
#include "py/runtime.h"

#include "lib/entropy.h"
#include "lib/timer.h"
#include "micropython-port/app.h"
#include "micropython-port/chacha.h"
#include "micropython-port/events.h"

#define BLOCKS_PER_BATCH 8
#define BATCHES_PER_SEED 128

static uint32_t key[8];
static uint32_t batch[BLOCKS_PER_BATCH][16];
static size_t unread_bytes;
static unsigned batches_since_seed;
static bool has_apps_seed;

static bool has_device(void)
{
    return app_config->peripherals.entropy != APP_NO_CHANNEL;
}

static bool reseed(void)
{
    uint64_t seed[ENTROPY_SEED_WORDS] = {0};
    if (!has_device()) {
        /* No secret, but it keeps two boards, or two boots, from choosing the same ports. */
        seed[0] = mp_hal_time_ns();
        memcpy(&seed[1], app_config->net.mac, sizeof(app_config->net.mac));
    } else if (!entropy_get_seed(app_config->peripherals.entropy, seed)) {
        return false;
    }
    for (unsigned word = 0; word < 8; word++) {
        key[word] ^= (uint32_t)(seed[word / 2] >> (word % 2 * 32));
    }
    batches_since_seed = 0;
    return true;
}

static void refill(void)
{
    if (++batches_since_seed >= BATCHES_PER_SEED) {
        reseed();
    }
    for (uint32_t counter = 0; counter < BLOCKS_PER_BATCH; counter++) {
        chacha_block(key, counter, batch[counter]);
    }
    memcpy(key, batch, sizeof(key));
    memset(batch, 0, sizeof(key));
    unread_bytes = sizeof(batch) - sizeof(key);
}

void random_init(void)
{
    while (!reseed()) {
        events_wait(TIME_NEVER);
    }
}

void random_add_seed(const uint8_t seed[RANDOM_SEED_BYTES])
{
    for (unsigned index = 0; index < RANDOM_SEED_BYTES; index++) {
        ((uint8_t *)key)[index] ^= seed[index];
    }
    unread_bytes = 0; /* They came from the old key. */
    has_apps_seed = true;
}

void random_require_entropy(const char *user)
{
    if (!has_device() && !has_apps_seed) {
        vstr_t why;
        vstr_init(&why, 128);
        vstr_printf(&why,
                    "%s needs an entropy device: the board has none, or system.toml says "
                    "entropy = false; lions.entropy can use a seed file",
                    user);
        mp_obj_t arguments[] = {mp_obj_new_int(MP_ENODEV), mp_obj_new_str_from_vstr(&why)};
        nlr_raise(mp_obj_exception_make_new(&mp_type_OSError, 2, 0, arguments));
    }
}

void random_fill(void *buffer, size_t bytes)
{
    uint8_t *out = buffer;
    while (bytes > 0) {
        if (unread_bytes == 0) {
            refill();
        }
        size_t count = bytes < unread_bytes ? bytes : unread_bytes;
        uint8_t *unread = (uint8_t *)batch + sizeof(batch) - unread_bytes;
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
