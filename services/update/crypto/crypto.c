/* An app has objects of these names with other options, so the updater's own are made here. */
#include "services/update/crypto/crypto.h"

/* NOLINTBEGIN(bugprone-suspicious-include) */
#include <library/sha256.c>

#include <psa/crypto.h>

/* Only now, or the library's headers would want the whole of its PSA layer. */
#define MBEDTLS_PSA_P256M_DRIVER_ENABLED
#include <3rdparty/p256-m/p256-m/p256-m.c>
/* NOLINTEND(bugprone-suspicious-include) */

/* Nothing here is secret. The library's own calls memset through a pointer, which KCFI traps. */
void mbedtls_platform_zeroize(void *memory, size_t bytes)
{
    memset(memory, 0, bytes);
}

void sha256(const void *data, size_t bytes, uint8_t digest[DIGEST_BYTES])
{
    mbedtls_sha256(data, bytes, digest, 0);
}

bool signature_is_valid(const uint8_t key[64], const uint8_t signature[64],
                        const uint8_t digest[DIGEST_BYTES])
{
    return p256_ecdsa_verify(signature, key, digest, DIGEST_BYTES) == P256_SUCCESS;
}
