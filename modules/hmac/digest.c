/* `hashlib`, and `_digest` for `hmac`. Unlike MicroPython's, a hash can be copied and read midway.
 */
#include <string.h>
#include <strings.h>

#include "mbedtls/constant_time.h"
#include "mbedtls/md.h"
#include "mbedtls/md5.h"
#include "mbedtls/pkcs5.h"
#include "mbedtls/sha1.h"
#include "mbedtls/sha256.h"
#include "mbedtls/sha512.h"

#include "micropython-port/module.h"

/* mbedtls_md_setup would allocate the state, which would then need a finaliser. */
typedef struct {
    mp_obj_base_t base;
    mbedtls_md_type_t kind;
    union {
        mbedtls_md5_context md5;
        mbedtls_sha1_context sha1;
        mbedtls_sha256_context sha256;
        mbedtls_sha512_context sha512;
    } state;
} hash_t;

static int start(hash_t *self)
{
    switch (self->kind) {
    case MBEDTLS_MD_MD5:
        return mbedtls_md5_starts(&self->state.md5);
    case MBEDTLS_MD_SHA1:
        return mbedtls_sha1_starts(&self->state.sha1);
    case MBEDTLS_MD_SHA224:
    case MBEDTLS_MD_SHA256:
        return mbedtls_sha256_starts(&self->state.sha256, self->kind == MBEDTLS_MD_SHA224);
    case MBEDTLS_MD_SHA384:
    case MBEDTLS_MD_SHA512:
        return mbedtls_sha512_starts(&self->state.sha512, self->kind == MBEDTLS_MD_SHA384);
    default:
        return MBEDTLS_ERR_MD_FEATURE_UNAVAILABLE;
    }
}

static int absorb(hash_t *self, const uint8_t *data, size_t bytes)
{
    switch (self->kind) {
    case MBEDTLS_MD_MD5:
        return mbedtls_md5_update(&self->state.md5, data, bytes);
    case MBEDTLS_MD_SHA1:
        return mbedtls_sha1_update(&self->state.sha1, data, bytes);
    case MBEDTLS_MD_SHA224:
    case MBEDTLS_MD_SHA256:
        return mbedtls_sha256_update(&self->state.sha256, data, bytes);
    default:
        return mbedtls_sha512_update(&self->state.sha512, data, bytes);
    }
}

static int finish(hash_t *self, uint8_t *digest)
{
    switch (self->kind) {
    case MBEDTLS_MD_MD5:
        return mbedtls_md5_finish(&self->state.md5, digest);
    case MBEDTLS_MD_SHA1:
        return mbedtls_sha1_finish(&self->state.sha1, digest);
    case MBEDTLS_MD_SHA224:
    case MBEDTLS_MD_SHA256:
        return mbedtls_sha256_finish(&self->state.sha256, digest);
    default:
        return mbedtls_sha512_finish(&self->state.sha512, digest);
    }
}

static mp_obj_t hash_update(mp_obj_t self, mp_obj_t data)
{
    mp_buffer_info_t buffer;
    mp_get_buffer_raise(data, &buffer, MP_BUFFER_READ);
    absorb(MP_OBJ_TO_PTR(self), buffer.buf, buffer.len);
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_2(hash_update_obj, hash_update);

static mp_obj_t hash_copy(mp_obj_t self)
{
    return MP_OBJ_FROM_PTR(memcpy(m_new_obj(hash_t), MP_OBJ_TO_PTR(self), sizeof(hash_t)));
}
static MP_DEFINE_CONST_FUN_OBJ_1(hash_copy_obj, hash_copy);

static mp_obj_t hash_digest(mp_obj_t self)
{
    hash_t copy = *(hash_t *)MP_OBJ_TO_PTR(self);
    uint8_t digest[MBEDTLS_MD_MAX_SIZE];
    finish(&copy, digest);
    return mp_obj_new_bytes(digest, mbedtls_md_get_size_from_type(copy.kind));
}
static MP_DEFINE_CONST_FUN_OBJ_1(hash_digest_obj, hash_digest);

static mp_obj_t hash_hexdigest(mp_obj_t self)
{
    return mp_call_function_0(mp_load_attr(hash_digest(self), MP_QSTR_hex));
}
static MP_DEFINE_CONST_FUN_OBJ_1(hash_hexdigest_obj, hash_hexdigest);

static void hash_attribute(mp_obj_t object, qstr name, mp_obj_t *slots)
{
    if (slots[0] != MP_OBJ_NULL) {
        return;
    }
    const hash_t *self = MP_OBJ_TO_PTR(object);
    if (name == MP_QSTR_name) {
        slots[0] = MP_OBJ_NEW_QSTR(self->base.type->name);
    } else if (name == MP_QSTR_digest_size) {
        slots[0] = MP_OBJ_NEW_SMALL_INT(mbedtls_md_get_size_from_type(self->kind));
    } else if (name == MP_QSTR_block_size) {
        bool is_wide = self->kind == MBEDTLS_MD_SHA384 || self->kind == MBEDTLS_MD_SHA512;
        slots[0] = MP_OBJ_NEW_SMALL_INT(is_wide ? sizeof(self->state.sha512.MBEDTLS_PRIVATE(buffer))
                                                : sizeof(self->state.md5.MBEDTLS_PRIVATE(buffer)));
    } else {
        slots[1] = MP_OBJ_SENTINEL; /* Look among the methods. */
    }
}

static const mp_rom_map_elem_t hash_methods_table[] = {
    {MP_ROM_QSTR(MP_QSTR_update), MP_ROM_PTR(&hash_update_obj)},
    {MP_ROM_QSTR(MP_QSTR_copy), MP_ROM_PTR(&hash_copy_obj)},
    {MP_ROM_QSTR(MP_QSTR_digest), MP_ROM_PTR(&hash_digest_obj)},
    {MP_ROM_QSTR(MP_QSTR_hexdigest), MP_ROM_PTR(&hash_hexdigest_obj)},
};
static MP_DEFINE_CONST_DICT(hash_methods, hash_methods_table);

static mp_obj_t new_hash(const mp_obj_type_t *type, mbedtls_md_type_t kind, size_t count,
                         size_t keywords, const mp_obj_t *arguments)
{
    static const mp_arg_t allowed[] = {
        {MP_QSTR_data, MP_ARG_OBJ, {.u_obj = MP_OBJ_NULL}},
        {MP_QSTR_usedforsecurity, MP_ARG_KW_ONLY | MP_ARG_BOOL, {.u_bool = true}},
    };
    mp_arg_val_t given[MP_ARRAY_SIZE(allowed)];
    mp_arg_parse_all_kw_array(count, keywords, arguments, MP_ARRAY_SIZE(allowed), allowed, given);
    hash_t *self = m_new0(hash_t, 1);
    self->base.type = type;
    self->kind = kind;
    start(self);
    if (given[0].u_obj != MP_OBJ_NULL) {
        hash_update(MP_OBJ_FROM_PTR(self), given[0].u_obj);
    }
    return MP_OBJ_FROM_PTR(self);
}

#define DEFINE_HASH(type, name, kind)                                                              \
    static const mp_obj_type_t type;                                                               \
    static mp_obj_t type##_make_new(const mp_obj_type_t *called, size_t count, size_t keywords,    \
                                    const mp_obj_t *arguments)                                     \
    {                                                                                              \
        (void)called;                                                                              \
        return new_hash(&(type), kind, count, keywords, arguments);                                \
    }                                                                                              \
    static MP_DEFINE_CONST_OBJ_TYPE(type, name, MP_TYPE_FLAG_NONE, make_new, type##_make_new,      \
                                    attr, hash_attribute, locals_dict, &hash_methods)

DEFINE_HASH(md5_type, MP_QSTR_md5, MBEDTLS_MD_MD5);
DEFINE_HASH(sha1_type, MP_QSTR_sha1, MBEDTLS_MD_SHA1);
DEFINE_HASH(sha224_type, MP_QSTR_sha224, MBEDTLS_MD_SHA224);
DEFINE_HASH(sha256_type, MP_QSTR_sha256, MBEDTLS_MD_SHA256);
DEFINE_HASH(sha384_type, MP_QSTR_sha384, MBEDTLS_MD_SHA384);
DEFINE_HASH(sha512_type, MP_QSTR_sha512, MBEDTLS_MD_SHA512);

static mp_obj_t type_named(mp_obj_t text)
{
    static const mp_obj_type_t *const types[] = {&md5_type,    &sha1_type,   &sha224_type,
                                                 &sha256_type, &sha384_type, &sha512_type};
    const char *name = mp_obj_str_get_str(text);
    for (size_t index = 0; index < MP_ARRAY_SIZE(types); index++) {
        if (strcasecmp(name, qstr_str(types[index]->name)) == 0) {
            return MP_OBJ_FROM_PTR(types[index]);
        }
    }
    mp_raise_msg_varg(&mp_type_ValueError, MP_ERROR_TEXT("unsupported hash type %s"), name);
}

static mp_obj_t hash_new(size_t count, const mp_obj_t *arguments, mp_map_t *keywords)
{
    /* The keywords follow the positional arguments. */
    return mp_call_function_n_kw(type_named(arguments[0]), count - 1, keywords->used,
                                 arguments + 1);
}
static MP_DEFINE_CONST_FUN_OBJ_KW(hash_new_obj, 1, hash_new);

static uint32_t positive(mp_int_t value, const char *name)
{
    if (value < 1 || value > INT32_MAX) {
        mp_raise_msg_varg(value < 1 ? &mp_type_ValueError : &mp_type_OverflowError,
                          MP_ERROR_TEXT("%s must be from 1 to %d"), name, INT32_MAX);
    }
    return (uint32_t)value;
}

static mp_buffer_info_t bytes_of(mp_obj_t object)
{
    if (mp_obj_is_str(object)) {
        mp_raise_TypeError(MP_ERROR_TEXT("a bytes-like object is required, not 'str'"));
    }
    mp_buffer_info_t buffer;
    mp_get_buffer_raise(object, &buffer, MP_BUFFER_READ);
    return buffer;
}

static mp_obj_t pbkdf2_hmac(size_t count, const mp_obj_t *arguments, mp_map_t *keywords)
{
    enum {
        NAME,
        PASSWORD,
        SALT,
        ITERATIONS,
        KEY_BYTES
    };
    static const mp_arg_t allowed[] = {
        {MP_QSTR_hash_name, MP_ARG_REQUIRED | MP_ARG_OBJ, {0}},
        {MP_QSTR_password, MP_ARG_REQUIRED | MP_ARG_OBJ, {0}},
        {MP_QSTR_salt, MP_ARG_REQUIRED | MP_ARG_OBJ, {0}},
        {MP_QSTR_iterations, MP_ARG_REQUIRED | MP_ARG_INT, {0}},
        {MP_QSTR_dklen, MP_ARG_OBJ, {.u_rom_obj = MP_ROM_NONE}},
    };
    mp_arg_val_t given[MP_ARRAY_SIZE(allowed)];
    mp_arg_parse_all(count, arguments, keywords, MP_ARRAY_SIZE(allowed), allowed, given);
    const hash_t *hash = MP_OBJ_TO_PTR(mp_call_function_0(type_named(given[NAME].u_obj)));
    uint32_t iterations = positive(given[ITERATIONS].u_int, "iterations");
    uint32_t key_bytes = given[KEY_BYTES].u_obj == mp_const_none
                             ? mbedtls_md_get_size_from_type(hash->kind)
                             : positive(mp_obj_get_int(given[KEY_BYTES].u_obj), "dklen");
    vstr_t key;
    vstr_init_len(&key, key_bytes);
    mp_buffer_info_t password = bytes_of(given[PASSWORD].u_obj), salt = bytes_of(given[SALT].u_obj);
    int result = mbedtls_pkcs5_pbkdf2_hmac_ext(hash->kind, password.buf, password.len, salt.buf,
                                               salt.len, iterations, key_bytes, (uint8_t *)key.buf);
    if (result != 0) { /* All else has been checked. */
        mp_raise_msg(&mp_type_MemoryError, MP_ERROR_TEXT("no room for PBKDF2"));
    }
    return mp_obj_new_bytes_from_vstr(&key);
}
static MP_DEFINE_CONST_FUN_OBJ_KW(pbkdf2_hmac_obj, 0, pbkdf2_hmac);

static const mp_rom_map_elem_t hashlib_globals_table[] = {
    {MP_ROM_QSTR(MP_QSTR___name__), MP_ROM_QSTR(MP_QSTR_hashlib)},
    {MP_ROM_QSTR(MP_QSTR_new), MP_ROM_PTR(&hash_new_obj)},
    {MP_ROM_QSTR(MP_QSTR_pbkdf2_hmac), MP_ROM_PTR(&pbkdf2_hmac_obj)},
    {MP_ROM_QSTR(MP_QSTR_md5), MP_ROM_PTR(&md5_type)},
    {MP_ROM_QSTR(MP_QSTR_sha1), MP_ROM_PTR(&sha1_type)},
    {MP_ROM_QSTR(MP_QSTR_sha224), MP_ROM_PTR(&sha224_type)},
    {MP_ROM_QSTR(MP_QSTR_sha256), MP_ROM_PTR(&sha256_type)},
    {MP_ROM_QSTR(MP_QSTR_sha384), MP_ROM_PTR(&sha384_type)},
    {MP_ROM_QSTR(MP_QSTR_sha512), MP_ROM_PTR(&sha512_type)},
};
static MP_DEFINE_CONST_DICT(hashlib_globals, hashlib_globals_table);

const mp_obj_module_t mp_module_hashlib = {{&mp_type_module}, (mp_obj_dict_t *)&hashlib_globals};
MP_REGISTER_EXTENSIBLE_MODULE(MP_QSTR_hashlib, mp_module_hashlib);

/* Its time depends on the lengths alone. */
static mp_obj_t compare_digest(mp_obj_t one, mp_obj_t other)
{
    mp_buffer_info_t left, right;
    mp_get_buffer_raise(one, &left, MP_BUFFER_READ);
    mp_get_buffer_raise(other, &right, MP_BUFFER_READ);
    return mp_obj_new_bool(left.len == right.len &&
                           mbedtls_ct_memcmp(left.buf, right.buf, left.len) == 0);
}
static MP_DEFINE_CONST_FUN_OBJ_2(compare_digest_obj, compare_digest);

static const mp_rom_map_elem_t digest_globals_table[] = {
    {MP_ROM_QSTR(MP_QSTR___name__), MP_ROM_QSTR(MP_QSTR__digest)},
    {MP_ROM_QSTR(MP_QSTR_new), MP_ROM_PTR(&hash_new_obj)},
    {MP_ROM_QSTR(MP_QSTR_compare_digest), MP_ROM_PTR(&compare_digest_obj)},
};
static MP_DEFINE_CONST_DICT(digest_globals, digest_globals_table);

const mp_obj_module_t digest_module = {{&mp_type_module}, (mp_obj_dict_t *)&digest_globals};
MP_REGISTER_MODULE(MP_QSTR__digest, digest_module);
