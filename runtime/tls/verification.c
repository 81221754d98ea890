#include "runtime/tls/verification.h"

#include <string.h>

static void forget(mbedtls_x509_crt **certificates)
{
    mbedtls_x509_crt_free(*certificates);
    tls_free(*certificates);
    *certificates = NULL;
}

static int search_roots(const tls_settings_t *settings, const mbedtls_x509_crt *child,
                        mbedtls_x509_crt **found)
{
    int result = 0;
    *found = NULL;
    for (size_t index = 0; index < settings->roots_count && result == 0; index++) {
        result = tls_roots_find_issuers(settings->roots[index], child, found);
    }
    return result;
}

static bool is_among(const mbedtls_x509_crt *certificate, const mbedtls_x509_crt *list)
{
    const mbedtls_x509_buf *der = &certificate->raw;
    for (; list != NULL; list = list->next) {
        if (list->raw.len == der->len && memcmp(list->raw.p, der->p, der->len) == 0) {
            return true;
        }
    }
    return false;
}

/* A self-signed certificate that is itself a root. mbedTLS sees that only among parsed roots. */
static bool is_pinned(const tls_settings_t *settings, const mbedtls_x509_crt *certificate)
{
    mbedtls_x509_crt *found;
    bool pinned = search_roots(settings, certificate, &found) == 0 && is_among(certificate, found);
    forget(&found);
    return pinned;
}

static int find_issuers(void *settings, const mbedtls_x509_crt *child, mbedtls_x509_crt **found)
{
    int result = search_roots(settings, child, found);
    if (result != 0 || is_among(child, *found)) { /* A pinned one is a whole chain. */
        forget(found);
    }
    return result;
}

static int review_certificate(void *connection, mbedtls_x509_crt *certificate, int depth,
                              uint32_t *flags)
{
    const tls_settings_t *settings = &((tls_connection_t *)connection)->settings;
    if (!settings->checks_hostname) { /* mbedTLS checks any name that it sends. */
        *flags &= ~MBEDTLS_X509_BADCERT_CN_MISMATCH;
    }
    if (settings->has_slow_clock) {
        *flags &= ~MBEDTLS_X509_BADCERT_FUTURE;
    }
    if (depth == 0 && (*flags & MBEDTLS_X509_BADCERT_NOT_TRUSTED) &&
        is_pinned(settings, certificate)) {
        *flags &= ~MBEDTLS_X509_BADCERT_NOT_TRUSTED;
    }
    if (settings->review == NULL) {
        return 0;
    }
    tls_verdict_t verdict =
        settings->review(connection, certificate->raw.p, certificate->raw.len, depth);
    if (verdict == TLS_REFUSE) {
        *flags |= MBEDTLS_X509_BADCERT_OTHER;
    }
    return verdict == TLS_ABORT ? MBEDTLS_ERR_X509_FATAL_ERROR : 0;
}

void tls_verification_configure(tls_connection_t *connection)
{
    tls_settings_t *settings = &connection->settings;
    int mode = settings->verify_mode;
    if (!settings->is_server && mode != MBEDTLS_SSL_VERIFY_NONE) {
        mode = MBEDTLS_SSL_VERIFY_REQUIRED; /* A server always has a certificate to check. */
    }
    mbedtls_ssl_conf_authmode(&connection->config, mode);
    mbedtls_ssl_conf_ca_cb(&connection->config, find_issuers, settings);
    mbedtls_ssl_conf_verify(&connection->config, review_certificate, connection);
}
