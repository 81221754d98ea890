/* All that the updater takes from mbedTLS. No call uses a heap, or any secret. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define DIGEST_BYTES 32

void sha256(const void *data, size_t bytes, uint8_t digest[DIGEST_BYTES]);

/* The same in pieces, for one message at a time. */
void sha256_begin(void);
void sha256_add(const void *data, size_t bytes);
void sha256_end(uint8_t digest[DIGEST_BYTES]);

/* ECDSA on P-256. The key is x and y, and the signature r and s, each big-endian. */
bool signature_is_valid(const uint8_t key[64], const uint8_t signature[64],
                        const uint8_t digest[DIGEST_BYTES]);
