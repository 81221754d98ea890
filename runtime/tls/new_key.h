/* Makes a private key on the board. Call it only if random_is_secret(). */
#pragma once

#define TLS_KEY_PEM_BYTES 256

/* A key on P-256, as text with a NUL. Returns 0, or an error of mbedTLS's. */
int tls_key_make(char pem[TLS_KEY_PEM_BYTES]);
