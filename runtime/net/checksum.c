/* The Internet checksum, for lwIP. Its own sums 16 bits at a time. */
#include <string.h>

#include "lwip/arch.h"

#ifdef __ARM_NEON
#include <arm_neon.h>

#define BLOCK_BYTES 64
#define BLOCKS_PER_TURN 4

/* Returns the next block. Two sums let the processor work on both at once. */
static inline const uint8_t *add_block(uint64x2_t sums[2], const uint8_t *data)
{
    uint8x16x4_t block = vld1q_u8_x4(data);
    for (unsigned index = 0; index < 4; index++) {
        sums[index % 2] = vpadalq_u32(sums[index % 2], vreinterpretq_u32_u8(block.val[index]));
    }
    data += BLOCK_BYTES;
    __asm__("" : "+r"(data)); /* So the load moves the pointer, and no instruction of its own. */
    return data;
}

static uint64_t sum_blocks(const uint8_t *data, size_t count)
{
    uint64x2_t sums[2] = {vdupq_n_u64(0), vdupq_n_u64(0)};
    for (size_t left = count / BLOCKS_PER_TURN; left > 0; left--) {
        for (unsigned index = 0; index < BLOCKS_PER_TURN; index++) {
            data = add_block(sums, data);
        }
    }
#pragma clang loop unroll(disable)
    for (size_t left = count % BLOCKS_PER_TURN; left > 0; left--) {
        data = add_block(sums, data);
    }
    return vaddvq_u64(vaddq_u64(sums[0], sums[1]));
}
#endif

/* The words are summed as they lie from `start`, whatever its alignment, so none needs a swap. */
uint16_t net_checksum(const void *start, int count)
{
    const uint8_t *data = start;
    size_t bytes = count;
    uint64_t sum = 0;
#ifdef __ARM_NEON
    if (bytes >= BLOCK_BYTES) {
        sum = sum_blocks(data, bytes / BLOCK_BYTES);
        data += bytes / BLOCK_BYTES * BLOCK_BYTES;
        bytes %= BLOCK_BYTES;
    }
#endif
    uint32_t words[4];
#pragma clang loop vectorize(disable) unroll(disable)
    for (; bytes >= sizeof(words); bytes -= sizeof(words), data += sizeof(words)) {
        memcpy(words, data, sizeof(words));
        sum += (uint64_t)words[0] + words[1] + words[2] + words[3];
    }
#pragma clang loop vectorize(disable) unroll(disable)
    for (; bytes >= sizeof(*words); bytes -= sizeof(*words), data += sizeof(*words)) {
        memcpy(words, data, sizeof(*words));
        sum += words[0];
    }
    if (bytes >= 2) {
        sum += data[0] | data[1] << 8; /* Every board is little-endian. */
    }
    if (bytes % 2 == 1) {
        sum += data[bytes - 1];
    }
    uint32_t half = (sum + (sum << 32 | sum >> 32)) >> 32;
    return (half + (half << 16 | half >> 16)) >> 16;
}
