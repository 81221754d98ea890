/*
 * A key of the board's own, and a PKCS #10 request for its certificate. Call them only if
 * random_is_secret(). Each returns 0, or an error of mbedTLS's. Only an app that can keep a key has
 * these functions; elsewhere they are NULL.
 */
#pragma once

#include "mbedtls/x509.h"

#include "runtime/tls/credentials.h"
#include "runtime/tls/new_key.h"

#define ENROLMENT_REQUEST_BYTES 8192

__attribute__((weak)) int enrolment_make_key(char pem[TLS_KEY_PEM_BYTES]);

/* `subject` is as RFC 4514 writes one. `names` is NULL for none. */
__attribute__((weak)) int enrolment_write_request(mbedtls_pk_context *key, const char *subject,
                                                  const mbedtls_x509_san_list *names,
                                                  char pem[ENROLMENT_REQUEST_BYTES]);
