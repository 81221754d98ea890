/* What a connection offers and demands, and the defaults that Python and C share. */
#pragma once

#include <stdbool.h>

#include "mbedtls/ssl.h"

#include "runtime/tls/credentials.h"
#include "runtime/tls/roots.h"
#include "runtime/tls/tickets.h"

#define TLS_HANDSHAKE_TIMEOUT_S 60

typedef struct tls_connection tls_connection_t;

typedef enum {
    TLS_ACCEPT,
    TLS_REFUSE,
    TLS_ABORT, /* The certificate could not be judged. */
} tls_verdict_t;

/* All that this points to must outlast the connection, except `hostname`. */
typedef struct {
    bool is_server;
    bool datagrams; /* DTLS */
    bool checks_hostname;
    bool has_slow_clock;  /* so a certificate that is not yet valid may well be */
    int verify_mode;      /* one of MBEDTLS_SSL_VERIFY_* */
    const char *hostname; /* the server's; NULL for none */
    const tls_roots_t *roots;
    size_t roots_count;
    tls_identity_t *identity; /* NULL for none */
    tls_tickets_t *tickets;   /* NULL unless a server lets sessions resume */
    const int *ciphers;       /* ends with 0 */
    const char **protocols;   /* for ALPN; ends with NULL, or is NULL */
    mbedtls_ssl_protocol_version version_min, version_max;
    uint64_t patience_ns; /* for the handshake */

    /* Either may be NULL. mbedTLS is running when they are called, so they must return. */

    /* Sees each certificate of the peer's. It can refuse one, but cannot excuse one. */
    tls_verdict_t (*review)(tls_connection_t *connection, const uint8_t *der, size_t bytes,
                            int depth);
    /* For the name that a client asks for. NULL ends the handshake. */
    tls_identity_t *(*choose_identity)(tls_connection_t *connection, const uint8_t *name,
                                       size_t bytes);
} tls_settings_t;

/* A client that checks the server's chain against `roots`, and its name against `hostname`. */
tls_settings_t tls_client_settings(const char *hostname, const tls_roots_t *roots);

/* The suites that are built in, or those of them that are offered unasked; the best first. */
const int *tls_ciphers(bool only_default);
