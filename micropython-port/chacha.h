/* The ChaCha20 block function of RFC 8439. */
#pragma once

#include <stdint.h>
#include <string.h>

static inline void chacha_quarter_round(uint32_t *x, int a, int b, int c, int d)
{
    x[a] += x[b];
    x[d] = __builtin_rotateleft32(x[d] ^ x[a], 16);
    x[c] += x[d];
    x[b] = __builtin_rotateleft32(x[b] ^ x[c], 12);
    x[a] += x[b];
    x[d] = __builtin_rotateleft32(x[d] ^ x[a], 8);
    x[c] += x[d];
    x[b] = __builtin_rotateleft32(x[b] ^ x[c], 7);
}

/* With a nonce of zero: each key here makes one short stream. */
static inline void chacha_block(const uint32_t key[8], uint32_t counter, uint32_t block[16])
{
    uint32_t input[16] = {0x61707865, 0x3320646e, 0x79622d32, 0x6b206574, [12] = counter};
    memcpy(&input[4], key, 8 * sizeof(uint32_t));
    memcpy(block, input, sizeof(input));
    for (int double_round = 0; double_round < 10; double_round++) {
        for (int column = 0; column < 4; column++) {
            chacha_quarter_round(block, column, 4 + column, 8 + column, 12 + column);
        }
        for (int top = 0; top < 4; top++) {
            chacha_quarter_round(block, top, 4 + (top + 1) % 4, 8 + (top + 2) % 4,
                                 12 + (top + 3) % 4);
        }
    }
    for (int word = 0; word < 16; word++) {
        block[word] += input[word];
    }
}
