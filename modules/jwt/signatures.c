/* `_signatures`: RSA with PKCS #1 v1.5, and ECDSA, in the forms that a token has (RFC 7518). */
#include <string.h>

#include "mbedtls/ecdsa.h"
#include "mbedtls/psa_util.h"

#include "modules/tls/tls.h"

#include "runtime/tls/credentials.h"
#include "runtime/tls/errors.h"
#include "runtime/tls/memory.h"
#include "runtime/tls/platform.h"

#define RSA_BITS_MIN 2048

/* Each function takes (key in PEM, the curve's bits or 0 for RSA, digest), and then its own. */
typedef struct {
    tls_text_t pem;
    size_t curve_bits;
    mp_buffer_info_t digest;
    mbedtls_md_type_t hash;
    tls_identity_t parsed; /* Nothing may raise while this holds memory. */
    const char *fault;     /* of the key */
    bool is_other_kind;    /* The key is sound, but not for this algorithm. */
} job_t;

static void begin(job_t *job, const mp_obj_t *arguments)
{
    *job = (job_t){.curve_bits = mp_obj_get_int(arguments[1])};
    job->pem.start = mp_obj_str_get_data(arguments[0], &job->pem.bytes);
    mp_get_buffer_raise(arguments[2], &job->digest, MP_BUFFER_READ);
    job->hash = job->digest.len == 32   ? MBEDTLS_MD_SHA256
                : job->digest.len == 48 ? MBEDTLS_MD_SHA384
                                        : MBEDTLS_MD_SHA512;
    tls_memory_start_reusing();
}

/* Raises ValueError for a bad key, and TypeError for a key of another kind. */
static void finish(job_t *job, int result)
{
    tls_identity_free(&job->parsed);
    tls_memory_stop_reusing();
    if (tls_is_out_of_memory(result)) {
        nlr_raise(tls_error(result));
    }
    if (job->fault != NULL) {
        mp_raise_type_arg(job->is_other_kind ? &mp_type_TypeError : &mp_type_ValueError,
                          mp_obj_new_str_from_cstr(job->fault));
    }
}

static bool suits(job_t *job, const mbedtls_pk_context *key)
{
    size_t bits = mbedtls_pk_get_bitlen(key);
    bool is_rsa = mbedtls_pk_get_type(key) == MBEDTLS_PK_RSA;
    if (job->curve_bits == 0 ? !is_rsa : is_rsa || bits != job->curve_bits) {
        job->is_other_kind = true;
        job->fault = is_rsa                 ? "it is an RSA key"
                     : job->curve_bits == 0 ? "it is an ECDSA key"
                                            : "it is on another curve";
    } else if (is_rsa && bits < RSA_BITS_MIN) {
        job->fault = "invalid key: an RSA key needs at least 2048 bits";
    }
    return job->fault == NULL;
}

static void read_private_key(job_t *job)
{
    tls_identity_read_key(&job->parsed, job->pem, (tls_text_t){0}, &job->fault);
}

/* Of a certificate, a public key or a private one. With a chain, it is the first certificate's. */
static int read_public_key(job_t *job, mbedtls_pk_context **key)
{
    const uint8_t *text = (const uint8_t *)job->pem.start;
    *key = &job->parsed.key;
    int result = 0;
    if (strstr(job->pem.start, "-----BEGIN CERTIFICATE-----") != NULL) {
        result = mbedtls_x509_crt_parse(&job->parsed.chain, text, job->pem.bytes + 1);
        *key = &job->parsed.chain.pk;
    } else if (strstr(job->pem.start, "PRIVATE KEY-----") != NULL) {
        read_private_key(job);
    } else {
        result = mbedtls_pk_parse_public_key(*key, text, job->pem.bytes + 1);
    }
    if (result != 0) { /* Above 0, some certificate was passed over, and it may be the first. */
        job->fault = "invalid key: it must be a whole key or certificate, for RSA or a P curve";
    }
    return MIN(result, 0);
}

static mp_obj_t sign(size_t count, const mp_obj_t *arguments)
{
    (void)count;
    require_entropy("a signature");
    uint8_t signature[MBEDTLS_PK_SIGNATURE_MAX_SIZE];
    size_t bytes = 0;
    job_t job;
    begin(&job, arguments);
    read_private_key(&job);
    int result = 0;
    if (job.fault == NULL && suits(&job, &job.parsed.key)) {
        result = mbedtls_pk_sign(&job.parsed.key, job.hash, job.digest.buf, job.digest.len,
                                 signature, sizeof(signature), &bytes, tls_random, NULL);
        if (result == 0 && job.curve_bits != 0) {
            result = mbedtls_ecdsa_der_to_raw(job.curve_bits, signature, bytes, signature,
                                              sizeof(signature), &bytes);
        }
    }
    finish(&job, result);
    if (result != 0) {
        nlr_raise(tls_error(result));
    }
    return mp_obj_new_bytes(signature, bytes);
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(sign_obj, 3, 3, sign);

static int check(job_t *job, mbedtls_pk_context *key, const uint8_t *signature, size_t bytes)
{
    uint8_t der[MBEDTLS_ECDSA_MAX_LEN];
    if (job->curve_bits != 0) {
        int result =
            mbedtls_ecdsa_raw_to_der(job->curve_bits, signature, bytes, der, sizeof(der), &bytes);
        if (result != 0) {
            return result;
        }
        signature = der;
    }
    return mbedtls_pk_verify(key, job->hash, job->digest.buf, job->digest.len, signature, bytes);
}

static mp_obj_t verify(size_t count, const mp_obj_t *arguments)
{
    (void)count;
    mp_buffer_info_t signature;
    mp_get_buffer_raise(arguments[3], &signature, MP_BUFFER_READ);
    job_t job;
    begin(&job, arguments);
    mbedtls_pk_context *key;
    int result = read_public_key(&job, &key);
    if (job.fault == NULL && suits(&job, key)) {
        result = check(&job, key, signature.buf, signature.len);
    }
    finish(&job, result);
    return mp_obj_new_bool(result == 0);
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(verify_obj, 4, 4, verify);

static const mp_rom_map_elem_t signatures_globals_table[] = {
    {MP_ROM_QSTR(MP_QSTR___name__), MP_ROM_QSTR(MP_QSTR__signatures)},
    {MP_ROM_QSTR(MP_QSTR_sign), MP_ROM_PTR(&sign_obj)},
    {MP_ROM_QSTR(MP_QSTR_verify), MP_ROM_PTR(&verify_obj)},
};
static MP_DEFINE_CONST_DICT(signatures_globals, signatures_globals_table);

const mp_obj_module_t signatures_module = {{&mp_type_module}, (mp_obj_dict_t *)&signatures_globals};
MP_REGISTER_MODULE(MP_QSTR__signatures, signatures_module);
