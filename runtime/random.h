/* A cryptographic generator, seeded and reseeded by the entropy device. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Waits for the first seed. Nothing else here waits. */
void random_init(void);

/*
 * With no source of entropy, the output differs from boot to boot at best, and can be guessed. Ask
 * this before drawing a secret. On a board with no device, the first call gathers a seed from the
 * processor's timing, and takes a while.
 */
bool random_is_secret(void);

#define RANDOM_SEED_BYTES 32

/* A secret that the app vouches for. From then on, the output counts as unguessable. */
void random_add_seed(const uint8_t seed[RANDOM_SEED_BYTES]);

/*
 * Only an app on a board with no entropy device has this; elsewhere it is NULL. Returns 0, -ENOMEM,
 * or -EIO if the source has failed its health tests.
 */
__attribute__((weak)) int random_gather_jitter(uint8_t seed[RANDOM_SEED_BYTES]);

void random_fill(void *buffer, size_t bytes);
uint32_t random_u32(void);
