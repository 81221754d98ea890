/* Reads certificates and keys, as PEM or DER. */
#include "modules/native/tls.h"

#include <string.h>

#include "micropython-port/tls/platform.h"

typedef struct {
    const uint8_t *start;
    size_t bytes;
} encoded_t;

/* mbedTLS takes text for PEM only if its length counts the NUL that ends every str and bytes. */
static encoded_t encoded(mp_obj_t data)
{
    size_t bytes;
    const char *start = mp_obj_str_get_data(data, &bytes);
    return (encoded_t){(const uint8_t *)start, bytes + (strstr(start, "-----BEGIN ") != NULL)};
}

static void parse_key(mbedtls_pk_context *key, mp_obj_t data, mp_obj_t password)
{
    encoded_t given = encoded(data);
    size_t secret_bytes = 0;
    const char *secret =
        password == mp_const_none ? NULL : mp_obj_str_get_data(password, &secret_bytes);
    int result = mbedtls_pk_parse_key(key, given.start, given.bytes, (const uint8_t *)secret,
                                      secret_bytes, tls_random, NULL);
    if (result == MBEDTLS_ERR_PK_PASSWORD_REQUIRED || result == MBEDTLS_ERR_PK_PASSWORD_MISMATCH) {
        mp_raise_ValueError(MP_ERROR_TEXT("invalid key: its password is missing or wrong"));
    }
    if (result != 0) {
        mp_raise_ValueError(MP_ERROR_TEXT("invalid key"));
    }
}

/* mbedTLS passes over a last certificate that has no end line. */
static bool is_cut_short(const char *text)
{
    for (; (text = strstr(text, "-----BEGIN CERTIFICATE")) != NULL; text++) {
        if (strstr(text, "-----END CERTIFICATE-----") == NULL) {
            return true;
        }
    }
    return false;
}

static void parse_chain(mbedtls_x509_crt *chain, mp_obj_t data)
{
    encoded_t given = encoded(data);
    int result = mbedtls_x509_crt_parse(chain, given.start, given.bytes);
    if (result == MBEDTLS_ERR_X509_ALLOC_FAILED) {
        nlr_raise(tls_error(result));
    }
    if (result != 0 || is_cut_short((const char *)given.start)) {
        mp_raise_ValueError(MP_ERROR_TEXT("invalid cert"));
    }
}

static mp_obj_t identity_free(mp_obj_t object)
{
    tls_identity_t *self = MP_OBJ_TO_PTR(object);
    mbedtls_x509_crt_free(&self->chain);
    mbedtls_pk_free(&self->key);
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_1(identity_free_obj, identity_free);

/* If parsing raises, the finaliser frees what was parsed so far. */
static tls_identity_t *identity_allocate(void)
{
    tls_identity_t *self = mp_obj_malloc_with_finaliser(tls_identity_t, &tls_identity_type);
    mbedtls_x509_crt_init(&self->chain);
    mbedtls_pk_init(&self->key);
    return self;
}

static mp_obj_t identity_make_new(const mp_obj_type_t *type, size_t count, size_t keywords,
                                  const mp_obj_t *arguments)
{
    (void)type;
    mp_arg_check_num(count, keywords, 3, 3, false);
    random_require_entropy("TLS");
    tls_identity_t *self = identity_allocate();
    parse_key(&self->key, arguments[1], arguments[2]);
    parse_chain(&self->chain, arguments[0]);
    if (mbedtls_pk_check_pair(&self->chain.pk, &self->key, tls_random, NULL) != 0) {
        mp_raise_ValueError(MP_ERROR_TEXT("invalid key: it does not match the certificate"));
    }
    return MP_OBJ_FROM_PTR(self);
}

static const mp_rom_map_elem_t identity_methods_table[] = {
    {MP_ROM_QSTR(MP_QSTR___del__), MP_ROM_PTR(&identity_free_obj)},
};
static MP_DEFINE_CONST_DICT(identity_methods, identity_methods_table);

MP_DEFINE_CONST_OBJ_TYPE(tls_identity_type, MP_QSTR_Identity, MP_TYPE_FLAG_NONE, make_new,
                         identity_make_new, locals_dict, &identity_methods);

/* Returns them in the form that micropython-port/tls/roots.h describes. */
static mp_obj_t read_certificates(mp_obj_t data)
{
    tls_identity_t *parsed = identity_allocate();
    parse_chain(&parsed->chain, data);
    size_t bytes = 0;
    for (const mbedtls_x509_crt *each = &parsed->chain; each != NULL; each = each->next) {
        bytes += each->raw.len;
    }
    vstr_t der;
    vstr_init(&der, bytes + 1);
    for (const mbedtls_x509_crt *each = &parsed->chain; each != NULL; each = each->next) {
        vstr_add_strn(&der, (const char *)each->raw.p, each->raw.len);
    }
    identity_free(MP_OBJ_FROM_PTR(parsed));
    return mp_obj_new_bytes_from_vstr(&der);
}
MP_DEFINE_CONST_FUN_OBJ_1(tls_read_certificates_obj, read_certificates);
