/*
 * AES-GCM of a whole record, which the build has mbedTLS's cipher layer call.
 *
 * mbedTLS goes through three layers for each block. Here it still checks the arguments and does
 * both ends of the record, but Armv8's instructions take the middle, several blocks at a time.
 */
#include <stdbool.h>

#include "mbedtls/aes.h"
#include "mbedtls/constant_time.h"
#include "mbedtls/gcm.h"
#include "mbedtls/platform_util.h"

#define BLOCK_BYTES ((size_t)16)

#ifdef MBEDTLS_AESCE_C
#include <arm_neon.h>

#define LANES 8
#define STRIDE_BYTES (LANES * BLOCK_BYTES)

/* With each byte's bits reversed, bit i of a block is the coefficient of x^i. */
typedef uint8x16_t block_t;

typedef struct {
    block_t low, middle, high;
} product_t;

static block_t low_product(block_t a, block_t b)
{
    return (block_t)vmull_p64(vgetq_lane_p64((poly64x2_t)a, 0), vgetq_lane_p64((poly64x2_t)b, 0));
}

static block_t high_product(block_t a, block_t b)
{
    return (block_t)vmull_high_p64((poly64x2_t)a, (poly64x2_t)b);
}

static void add_product(product_t *sum, block_t a, block_t b)
{
    block_t swapped = vextq_u8(b, b, 8);
    sum->low ^= low_product(a, b);
    sum->middle ^= low_product(a, swapped) ^ high_product(a, swapped);
    sum->high ^= high_product(a, b);
}

/* Folds the top 64 bits down, twice: x^128 is x^7 + x^2 + x + 1. */
static block_t reduced(product_t sum)
{
    block_t zero = {0}, tail = (block_t)vdupq_n_u64(0x87);
    block_t middle = sum.middle ^ vextq_u8(zero, sum.high, 8) ^ high_product(sum.high, tail);
    return sum.low ^ vextq_u8(zero, middle, 8) ^ high_product(middle, tail);
}

/* The highest power of the hash key is first. */
static void make_powers(block_t *powers, const mbedtls_gcm_context *gcm)
{
    const uint64_t *key = gcm->MBEDTLS_PRIVATE(H)[MBEDTLS_GCM_HTABLE_SIZE / 2];
    powers[LANES - 1] = vrbitq_u8((block_t)vld1q_u64(key));
    for (size_t lane = LANES - 1; lane > 0; lane--) {
        product_t product = {0};
        add_product(&product, powers[lane], powers[LANES - 1]);
        powers[lane - 1] = reduced(product);
    }
}

static void encrypt_blocks(block_t *blocks, const mbedtls_aes_context *aes)
{
    const uint32_t *words = aes->MBEDTLS_PRIVATE(buf) + aes->MBEDTLS_PRIVATE(rk_offset);
    const uint8_t *key = (const uint8_t *)words;
    for (int round = 1; round < aes->MBEDTLS_PRIVATE(nr); round++, key += BLOCK_BYTES) {
#pragma unroll
        for (size_t lane = 0; lane < LANES; lane++) {
            blocks[lane] = vaesmcq_u8(vaeseq_u8(blocks[lane], vld1q_u8(key)));
        }
    }
#pragma unroll
    for (size_t lane = 0; lane < LANES; lane++) {
        blocks[lane] = vaeseq_u8(blocks[lane], vld1q_u8(key)) ^ vld1q_u8(key + BLOCK_BYTES);
    }
}

/* Goes on from the end of a block, and returns how many bytes it has done. */
static size_t crypt_strides(mbedtls_gcm_context *gcm, const uint8_t *input, uint8_t *output,
                            size_t bytes)
{
    if (bytes < STRIDE_BYTES) {
        return 0;
    }
    block_t powers[LANES];
    make_powers(powers, gcm);
    block_t hash = vrbitq_u8(vld1q_u8(gcm->MBEDTLS_PRIVATE(buf)));
    uint32x4_t counter = (uint32x4_t)vrev32q_u8(vld1q_u8(gcm->MBEDTLS_PRIVATE(y)));
    const mbedtls_aes_context *aes = gcm->MBEDTLS_PRIVATE(cipher_ctx).MBEDTLS_PRIVATE(cipher_ctx);
    block_t if_encrypting =
        vdupq_n_u8(gcm->MBEDTLS_PRIVATE(mode) == MBEDTLS_GCM_ENCRYPT ? 0xff : 0);
    size_t done = 0;
    for (; bytes - done >= STRIDE_BYTES; done += STRIDE_BYTES) {
        block_t stream[LANES];
#pragma unroll
        for (size_t lane = 0; lane < LANES; lane++) {
            counter += (uint32x4_t){0, 0, 0, 1};
            stream[lane] = vrev32q_u8((block_t)counter);
        }
        encrypt_blocks(stream, aes);
        product_t sum = {0};
#pragma unroll
        for (size_t lane = 0; lane < LANES; lane++) {
            block_t given = vld1q_u8(input + done + lane * BLOCK_BYTES);
            vst1q_u8(output + done + lane * BLOCK_BYTES, given ^ stream[lane]);
            block_t ciphertext = vrbitq_u8(given ^ (stream[lane] & if_encrypting));
            add_product(&sum, lane == 0 ? ciphertext ^ hash : ciphertext, powers[lane]);
        }
        hash = reduced(sum);
    }
    vst1q_u8(gcm->MBEDTLS_PRIVATE(buf), vrbitq_u8(hash));
    vst1q_u8(gcm->MBEDTLS_PRIVATE(y), vrev32q_u8((block_t)counter));
    gcm->MBEDTLS_PRIVATE(len) += done;
    mbedtls_platform_zeroize(powers, sizeof powers);
    return done;
}
#endif

static int crypt_text(mbedtls_gcm_context *gcm, const uint8_t *input, uint8_t *output, size_t bytes)
{
    size_t done = 0;
#ifdef MBEDTLS_AESCE_C
    /* mbedTLS refuses an overlap that would spoil the input, and a text that is too long. */
    bool overlaps = output > input && (size_t)(output - input) < bytes;
    if (bytes > STRIDE_BYTES && bytes <= UINT32_MAX && !overlaps) {
        /* With the first block it also ends the hash of the additional data. */
        int result = mbedtls_gcm_update(gcm, input, BLOCK_BYTES, output, BLOCK_BYTES, &done);
        if (result != 0) {
            return result;
        }
        done += crypt_strides(gcm, input + done, output + done, bytes - done);
    }
#endif
    return mbedtls_gcm_update(gcm, input + done, bytes - done, output + done, bytes - done, &done);
}

/* In place of mbedtls_gcm_crypt_and_tag. */
int tls_gcm_crypt_and_tag(mbedtls_gcm_context *gcm, int mode, size_t bytes, const uint8_t *nonce,
                          size_t nonce_bytes, const uint8_t *additional, size_t additional_bytes,
                          const uint8_t *input, uint8_t *output, size_t tag_bytes, uint8_t *tag)
{
    size_t none;
    int result = mbedtls_gcm_starts(gcm, mode, nonce, nonce_bytes);
    result = result != 0 ? result : mbedtls_gcm_update_ad(gcm, additional, additional_bytes);
    result = result != 0 ? result : crypt_text(gcm, input, output, bytes);
    return result != 0 ? result : mbedtls_gcm_finish(gcm, NULL, 0, &none, tag, tag_bytes);
}

/* In place of mbedtls_gcm_auth_decrypt. */
int tls_gcm_auth_decrypt(mbedtls_gcm_context *gcm, size_t bytes, const uint8_t *nonce,
                         size_t nonce_bytes, const uint8_t *additional, size_t additional_bytes,
                         const uint8_t *tag, size_t tag_bytes, const uint8_t *input,
                         uint8_t *output)
{
    uint8_t right_tag[BLOCK_BYTES];
    int result =
        tls_gcm_crypt_and_tag(gcm, MBEDTLS_GCM_DECRYPT, bytes, nonce, nonce_bytes, additional,
                              additional_bytes, input, output, tag_bytes, right_tag);
    if (result == 0 && mbedtls_ct_memcmp(tag, right_tag, tag_bytes) != 0) {
        mbedtls_platform_zeroize(output, bytes);
        return MBEDTLS_ERR_GCM_AUTH_FAILED;
    }
    return result;
}
