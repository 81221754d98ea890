#include "runtime/tls/new_key.h"

#include "mbedtls/pk.h"

#include "runtime/tls/platform.h"

int tls_key_make(char pem[TLS_KEY_PEM_BYTES])
{
    mbedtls_pk_context key;
    mbedtls_pk_init(&key);
    int result = mbedtls_pk_setup(&key, mbedtls_pk_info_from_type(MBEDTLS_PK_ECKEY));
    if (result == 0) {
        result =
            mbedtls_ecp_gen_key(MBEDTLS_ECP_DP_SECP256R1, mbedtls_pk_ec(key), tls_random, NULL);
    }
    if (result == 0) {
        result = mbedtls_pk_write_key_pem(&key, (unsigned char *)pem, TLS_KEY_PEM_BYTES);
    }
    mbedtls_pk_free(&key);
    return result;
}
