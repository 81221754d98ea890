/* Multiplication on the curve P-256, in constant time and with no allocation. */
#pragma once

#include <stdint.h>

/* The least significant word is first. */
typedef struct {
    uint64_t words[4];
} p256_number_t;

typedef struct {
    p256_number_t x, y;
} p256_point_t;

/*
 * Replaces `point`, which must be on the curve, with its multiple. The point at infinity comes out
 * as (0, 0). `blinding` is a random number from 1 to p - 1: it changes every value on the way, but
 * not the result.
 */
void p256_multiply(p256_point_t *point, const p256_number_t *scalar, const p256_number_t *blinding);
