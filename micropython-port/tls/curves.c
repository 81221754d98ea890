/*
 * Where mbedTLS multiplies a point by a secret, the build has it call this file. Its own code for
 * that suits any curve, and takes several times the instructions on the two that most peers use.
 * Keys and points still pass its checks.
 */
#include <stdbool.h>

#include "Hacl_Curve25519.h"
#include "mbedtls/ecp.h"
#include "mbedtls/platform_util.h"

#include "micropython-port/tls/p256.h"

#define NUMBER_BYTES 32
#define WIPED_STACK_BYTES 8192
#define COORDINATE(point, name) (&(point)->MBEDTLS_PRIVATE(name))

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "words are copied as bytes");

typedef int random_t(void *context, unsigned char *buffer, size_t bytes);

static int multiply_x25519(mbedtls_ecp_point *result, const mbedtls_mpi *scalar,
                           const mbedtls_ecp_point *point)
{
    uint8_t secret[NUMBER_BYTES], x[NUMBER_BYTES], product[NUMBER_BYTES];
    int ret;
    MBEDTLS_MPI_CHK(mbedtls_mpi_write_binary_le(scalar, secret, NUMBER_BYTES));
    MBEDTLS_MPI_CHK(mbedtls_mpi_write_binary_le(COORDINATE(point, X), x, NUMBER_BYTES));
    Hacl_Curve25519_crypto_scalarmult(product, secret, x);
    mbedtls_mpi_free(COORDINATE(result, Y));
    ret = mbedtls_mpi_read_binary_le(COORDINATE(result, X), product, NUMBER_BYTES);
cleanup:
    return ret;
}

static int to_words(const mbedtls_mpi *number, p256_number_t *words)
{
    return mbedtls_mpi_write_binary_le(number, (uint8_t *)words, NUMBER_BYTES);
}

static int from_words(mbedtls_mpi *number, const p256_number_t *words)
{
    return mbedtls_mpi_read_binary_le(number, (const uint8_t *)words, NUMBER_BYTES);
}

static int multiply_p256(const mbedtls_ecp_group *group, mbedtls_ecp_point *result,
                         const mbedtls_mpi *scalar, const mbedtls_ecp_point *point,
                         random_t *random, void *random_context)
{
    p256_number_t secret, blinding;
    p256_point_t product;
    mbedtls_mpi drawn;
    int ret;
    mbedtls_mpi_init(&drawn);
    MBEDTLS_MPI_CHK(mbedtls_mpi_random(&drawn, 2, &group->P, random, random_context));
    MBEDTLS_MPI_CHK(to_words(&drawn, &blinding));
    MBEDTLS_MPI_CHK(to_words(scalar, &secret));
    MBEDTLS_MPI_CHK(to_words(COORDINATE(point, X), &product.x));
    MBEDTLS_MPI_CHK(to_words(COORDINATE(point, Y), &product.y));
    p256_multiply(&product, &secret, &blinding);
    MBEDTLS_MPI_CHK(from_words(COORDINATE(result, X), &product.x));
    MBEDTLS_MPI_CHK(from_words(COORDINATE(result, Y), &product.y));
cleanup:
    mbedtls_mpi_free(&drawn);
    return ret;
}

static __attribute__((noinline)) int multiply(const mbedtls_ecp_group *group,
                                              mbedtls_ecp_point *result, const mbedtls_mpi *scalar,
                                              const mbedtls_ecp_point *point, random_t *random,
                                              void *random_context)
{
    return group->id == MBEDTLS_ECP_DP_CURVE25519
               ? multiply_x25519(result, scalar, point)
               : multiply_p256(group, result, scalar, point, random, random_context);
}

/* Its frame lies where multiply() and its callees have left secrets. */
static __attribute__((noinline)) void wipe_stack(void)
{
    uint8_t used[WIPED_STACK_BYTES];
    mbedtls_platform_zeroize(used, sizeof used);
}

/* In place of mbedtls_ecp_mul. */
int tls_curve_multiply(mbedtls_ecp_group *group, mbedtls_ecp_point *result,
                       const mbedtls_mpi *scalar, const mbedtls_ecp_point *point, random_t *random,
                       void *random_context)
{
    bool is_ours = group->id == MBEDTLS_ECP_DP_CURVE25519 || group->id == MBEDTLS_ECP_DP_SECP256R1;
    if (!is_ours || random == NULL) {
        return mbedtls_ecp_mul(group, result, scalar, point, random, random_context);
    }
    int ret;
    MBEDTLS_MPI_CHK(mbedtls_ecp_check_privkey(group, scalar));
    MBEDTLS_MPI_CHK(mbedtls_ecp_check_pubkey(group, point));
    MBEDTLS_MPI_CHK(multiply(group, result, scalar, point, random, random_context));
    MBEDTLS_MPI_CHK(mbedtls_mpi_lset(COORDINATE(result, Z), 1));
    /* A product that is off the curve would tell of the secret, so none may leave. */
    ret = mbedtls_ecp_check_pubkey(group, result);
cleanup:
    wipe_stack();
    return ret;
}

/* In place of mbedtls_ecp_mul_restartable, which is not built to pause. */
int tls_curve_multiply_restartable(mbedtls_ecp_group *group, mbedtls_ecp_point *result,
                                   const mbedtls_mpi *scalar, const mbedtls_ecp_point *point,
                                   random_t *random, void *random_context,
                                   mbedtls_ecp_restart_ctx *unused)
{
    (void)unused;
    return tls_curve_multiply(group, result, scalar, point, random, random_context);
}
