#include "micropython-port/tls/roots.h"

#include <stdbool.h>
#include <string.h>

#include "mbedtls/asn1.h"

#define SEQUENCE (MBEDTLS_ASN1_CONSTRUCTED | MBEDTLS_ASN1_SEQUENCE)
#define VERSION (MBEDTLS_ASN1_CONSTRUCTED | MBEDTLS_ASN1_CONTEXT_SPECIFIC)

static bool enter(uint8_t **at, const uint8_t *end, int tag)
{
    size_t bytes;
    return mbedtls_asn1_get_tag(at, end, &bytes, tag) == 0;
}

static bool skip(uint8_t **at, const uint8_t *end, int tag)
{
    size_t bytes;
    if (mbedtls_asn1_get_tag(at, end, &bytes, tag) != 0) {
        return false;
    }
    *at += bytes;
    return true;
}

/* RFC 5280 has an issuer encode its name the same way in both places. */
static bool has_subject(uint8_t *at, const uint8_t *end, const mbedtls_x509_buf *name)
{
    for (int depth = 0; depth < 2; depth++) { /* the certificate, then its signed part */
        if (!enter(&at, end, SEQUENCE)) {
            return false;
        }
    }
    skip(&at, end, VERSION); /* Version 1 has none. */
    /* The serial number, the algorithm, the issuer and the dates. */
    static const int before_subject[] = {MBEDTLS_ASN1_INTEGER, SEQUENCE, SEQUENCE, SEQUENCE};
    for (size_t index = 0; index < sizeof(before_subject) / sizeof(int); index++) {
        if (!skip(&at, end, before_subject[index])) {
            return false;
        }
    }
    return (size_t)(end - at) >= name->len && memcmp(at, name->p, name->len) == 0;
}

static int add(mbedtls_x509_crt **found, const uint8_t *der, size_t bytes)
{
    if (*found == NULL && (*found = tls_allocate(1, sizeof(**found))) == NULL) {
        return MBEDTLS_ERR_X509_ALLOC_FAILED;
    }
    /* A root of a kind that is not built in vouches for nobody, and spoils no other. */
    int result = mbedtls_x509_crt_parse_der_nocopy(*found, der, bytes);
    return result == MBEDTLS_ERR_X509_ALLOC_FAILED ? result : 0;
}

int tls_roots_find_issuers(const uint8_t *roots, size_t bytes, const mbedtls_x509_crt *child,
                           mbedtls_x509_crt **found)
{
    int result = 0;
    uint8_t *next = (uint8_t *)roots;
    for (uint8_t *root = next; result == 0 && skip(&next, roots + bytes, SEQUENCE); root = next) {
        if (has_subject(root, next, &child->issuer_raw)) {
            result = add(found, root, next - root);
        }
    }
    return result;
}
