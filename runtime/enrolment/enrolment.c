#include "runtime/enrolment/enrolment.h"

#include "mbedtls/x509_csr.h"

#include "runtime/tls/platform.h"

int enrolment_make_key(char pem[TLS_KEY_PEM_BYTES])
{
    return tls_key_make(pem);
}

int enrolment_write_request(mbedtls_pk_context *key, const char *subject,
                            const mbedtls_x509_san_list *names, char pem[ENROLMENT_REQUEST_BYTES])
{
    mbedtls_x509write_csr request;
    mbedtls_x509write_csr_init(&request);
    mbedtls_x509write_csr_set_key(&request, key);
    mbedtls_x509write_csr_set_md_alg(&request, MBEDTLS_MD_SHA256);
    int result = mbedtls_x509write_csr_set_subject_name(&request, subject);
    if (result == 0 && names != NULL) {
        result = mbedtls_x509write_csr_set_subject_alternative_name(&request, names);
    }
    if (result == 0) {
        result = mbedtls_x509write_csr_pem(&request, (unsigned char *)pem, ENROLMENT_REQUEST_BYTES,
                                           tls_random, NULL);
    }
    mbedtls_x509write_csr_free(&request);
    return result;
}
