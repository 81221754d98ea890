#include "services/update/crypto/crypto.h"

#include <string.h>

#include <mbedtls/platform_util.h>
#include <mbedtls/sha256.h>
#include <p256-m/p256-m.h>

/* Nothing here is secret. The library's own calls memset through a pointer, which KCFI traps. */
void mbedtls_platform_zeroize(void *buf, size_t len)
{
    memset(buf, 0, len);
}

void sha256(const void *data, size_t bytes, uint8_t digest[DIGEST_BYTES])
{
    mbedtls_sha256(data, bytes, digest, 0);
}

static mbedtls_sha256_context pieces;

void sha256_begin(void)
{
    mbedtls_sha256_init(&pieces);
    mbedtls_sha256_starts(&pieces, 0);
}

void sha256_add(const void *data, size_t bytes)
{
    mbedtls_sha256_update(&pieces, data, bytes);
}

void sha256_end(uint8_t digest[DIGEST_BYTES])
{
    mbedtls_sha256_finish(&pieces, digest);
}

bool signature_is_valid(const uint8_t key[64], const uint8_t signature[64],
                        const uint8_t digest[DIGEST_BYTES])
{
    return p256_ecdsa_verify(signature, key, digest, DIGEST_BYTES) == P256_SUCCESS;
}
