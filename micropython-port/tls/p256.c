/*
 * No branch or address here depends on a secret. Numbers are below p and in Montgomery's form, and
 * points are projective, so that one formula adds any two.
 */
#include "micropython-port/tls/p256.h"

#include <stdbool.h>
#include <string.h>

#define WORDS 4
#define WORD_BITS 64

typedef p256_number_t number_t;
typedef unsigned __int128 wide_t;
typedef unsigned long long carry_t;

typedef struct {
    number_t x, y, z;
} projective_t;

/* Entry i is the point times the number that has each bit of i as a word. */
typedef struct {
    projective_t entries[1 << WORDS];
} comb_t;

static const number_t P = {{0xffffffffffffffff, 0x00000000ffffffff, 0, 0xffffffff00000001}};
static const p256_point_t GENERATOR = {
    {{0xf4a13945d898c296, 0x77037d812deb33a0, 0xf8bce6e563a440f2, 0x6b17d1f2e12c4247}},
    {{0xcbb6406837bf51f5, 0x2bce33576b315ece, 0x8ee7eb4a7c0f9e16, 0x4fe342e2fe1a7f9b}},
};
/* 1, the curve's b and 2^256, each times 2^256 modulo p. */
static const number_t ONE = {{1, 0xffffffff00000000, 0xffffffffffffffff, 0x00000000fffffffe}};
static const number_t B = {
    {0xd89cdf6229c4bddf, 0xacf005cd78843090, 0xe5a220abf7212ed6, 0xdc30061d04874834}};
static const number_t RADIX = {{3, 0xfffffffbffffffff, 0xfffffffffffffffe, 0x00000004fffffffd}};

#define INLINE static inline __attribute__((always_inline))

/* All ones if the bit is set. The compiler must not know that, or it might branch. */
INLINE uint64_t mask_of(uint64_t bit)
{
    uint64_t mask = -bit;
    __asm__("" : "+r"(mask));
    return mask;
}

/* a - b modulo p, where `above` is a fifth word of a, and the difference is from -p to p - 1. */
INLINE number_t reduced_difference(number_t a, uint64_t above, number_t b)
{
    carry_t borrow = 0;
#pragma unroll
    for (int i = 0; i < WORDS; i++) {
        a.words[i] = __builtin_subcll(a.words[i], b.words[i], borrow, &borrow);
    }
    __builtin_subcll(above, 0, borrow, &borrow);
    uint64_t negative = mask_of(borrow);
    carry_t carry = 0;
#pragma unroll
    for (int i = 0; i < WORDS; i++) {
        a.words[i] = __builtin_addcll(a.words[i], P.words[i] & negative, carry, &carry);
    }
    return a;
}

INLINE number_t minus(number_t a, number_t b)
{
    return reduced_difference(a, 0, b);
}

INLINE number_t plus(number_t a, number_t b)
{
    carry_t carry = 0;
#pragma unroll
    for (int i = 0; i < WORDS; i++) {
        a.words[i] = __builtin_addcll(a.words[i], b.words[i], carry, &carry);
    }
    return reduced_difference(a, carry, P);
}

INLINE number_t thrice(number_t a)
{
    return plus(plus(a, a), a);
}

/* Adds number * factor to a sum of six words. */
INLINE void accumulate(uint64_t *sum, number_t number, uint64_t factor)
{
    carry_t carry = 0;
#pragma unroll
    for (int i = 0; i < WORDS; i++) {
        sum[i] = __builtin_addcll(sum[i], number.words[i] * factor, carry, &carry);
    }
    sum[WORDS] = __builtin_addcll(sum[WORDS], 0, carry, &carry);
    sum[WORDS + 1] += carry;
    carry = 0;
#pragma unroll
    for (int i = 0; i < WORDS; i++) {
        uint64_t high = (uint64_t)(((wide_t)number.words[i] * factor) >> WORD_BITS);
        sum[i + 1] = __builtin_addcll(sum[i + 1], high, carry, &carry);
    }
    sum[WORDS + 1] += carry;
}

/* a * b / 2^256 modulo p */
static number_t times(number_t a, number_t b)
{
    uint64_t sum[2 * WORDS + 1] = {0};
#pragma unroll
    for (int i = 0; i < WORDS; i++) {
        accumulate(&sum[i], a, b.words[i]);
        accumulate(&sum[i], P, sum[i]); /* The last word of p is -1, so this clears sum[i]. */
    }
    return reduced_difference((number_t){{sum[4], sum[5], sum[6], sum[7]}}, sum[8], P);
}

/* The power p - 2, whose bits are no secret. */
static number_t inverse(number_t a)
{
    number_t exponent = P, power = ONE;
    exponent.words[0] -= 2;
    for (int bit = WORDS * WORD_BITS - 1; bit >= 0; bit--) {
        power = times(power, power);
        if (exponent.words[bit / WORD_BITS] >> (bit % WORD_BITS) & 1) {
            power = times(power, a);
        }
    }
    return power;
}

/* Renes, Costello and Batina's complete formula for a = -3: it also doubles, and takes infinity. */
static projective_t sum_of(const projective_t *p, const projective_t *q)
{
    number_t xx = times(p->x, q->x), yy = times(p->y, q->y), zz = times(p->z, q->z);
    number_t xy = minus(times(plus(p->x, p->y), plus(q->x, q->y)), plus(xx, yy));
    number_t yz = minus(times(plus(p->y, p->z), plus(q->y, q->z)), plus(yy, zz));
    number_t xz = minus(times(plus(p->x, p->z), plus(q->x, q->z)), plus(xx, zz));
    number_t spread = thrice(minus(xz, times(B, zz)));
    number_t above = plus(yy, spread), below = minus(yy, spread);
    number_t mixed = thrice(minus(times(B, xz), plus(thrice(zz), xx)));
    number_t slope = thrice(minus(xx, zz));
    return (projective_t){
        .x = minus(times(xy, above), times(yz, mixed)),
        .y = plus(times(above, below), times(slope, mixed)),
        .z = plus(times(yz, below), times(xy, slope)),
    };
}

static void make_comb(comb_t *comb, const p256_point_t *point)
{
    projective_t tooth = {times(point->x, RADIX), times(point->y, RADIX), ONE};
    comb->entries[0] = (projective_t){.y = ONE};
    for (int word = 0; word < WORDS; word++) {
        for (int bit = 0; word > 0 && bit < WORD_BITS; bit++) {
            tooth = sum_of(&tooth, &tooth);
        }
        for (int lower = 0; lower < 1 << word; lower++) {
            comb->entries[(1 << word) + lower] = sum_of(&comb->entries[lower], &tooth);
        }
    }
}

/* The generator's is made once. Any other is made in `room`. */
static const comb_t *comb_of(const p256_point_t *point, comb_t *room)
{
    static comb_t of_generator;
    static bool made;
    if (memcmp(point, &GENERATOR, sizeof GENERATOR) != 0) {
        make_comb(room, point);
        return room;
    }
    if (!made) {
        make_comb(&of_generator, point);
        made = true;
    }
    return &of_generator;
}

/* Reads every entry, to take the one for this bit of each of the scalar's words. */
static projective_t entry_for(const comb_t *comb, const number_t *scalar, int bit)
{
    uint64_t wanted = 0;
#pragma unroll
    for (int i = 0; i < WORDS; i++) {
        wanted |= (scalar->words[i] >> bit & 1) << i;
    }
    projective_t chosen = {0};
    for (uint64_t index = 0; index < 1 << WORDS; index++) {
        uint64_t mask = mask_of(((index ^ wanted) - 1) >> (WORD_BITS - 1));
#pragma unroll
        for (int i = 0; i < WORDS; i++) {
            chosen.x.words[i] |= comb->entries[index].x.words[i] & mask;
            chosen.y.words[i] |= comb->entries[index].y.words[i] & mask;
            chosen.z.words[i] |= comb->entries[index].z.words[i] & mask;
        }
    }
    return chosen;
}

void p256_multiply(p256_point_t *point, const number_t *scalar, const number_t *blinding)
{
    comb_t room;
    const comb_t *comb = comb_of(point, &room);
    projective_t total = {.y = *blinding}; /* infinity, at a random scale */
    for (int bit = WORD_BITS - 1; bit >= 0; bit--) {
        projective_t entry = entry_for(comb, scalar, bit);
        total = sum_of(&total, &total);
        total = sum_of(&total, &entry);
    }
    number_t scale = times(inverse(total.z), (number_t){{1}}); /* out of Montgomery's form */
    *point = (p256_point_t){times(total.x, scale), times(total.y, scale)};
}
