/* `_lions_identity`: the board's serial number, and the making of its key and its request. */
#include "modules/tls/tls.h"

#include <string.h>

#include "mbedtls/platform_util.h"

#include "runtime/enrolment/enrolment.h"
#include "runtime/identity.h"

static mp_obj_t serial_number(void)
{
    return mp_obj_new_str_from_cstr(identity_get()->serial_number);
}
static MP_DEFINE_CONST_FUN_OBJ_0(serial_number_obj, serial_number);

static mp_obj_t hostname(void)
{
    return mp_obj_new_str_from_cstr(identity_get()->hostname);
}
static MP_DEFINE_CONST_FUN_OBJ_0(hostname_obj, hostname);

static void require_enrolment(void)
{
    if (enrolment_make_key == NULL) {
        raise_with_cause(EROFS, "only an app with a writable disk can make keys and requests");
    }
    require_entropy("A key");
}

static mp_obj_t make_key(void)
{
    require_enrolment();
    char pem[TLS_KEY_PEM_BYTES];
    int result = enrolment_make_key(pem);
    if (result != 0) {
        nlr_raise(tls_error(result));
    }
    mp_obj_t key = mp_obj_new_bytes((const byte *)pem, strlen(pem));
    mbedtls_platform_zeroize(pem, sizeof(pem));
    return key;
}
static MP_DEFINE_CONST_FUN_OBJ_0(make_key_obj, make_key);

/* A str is a host's name, and bytes are its address. mbedTLS writes the list's last one first. */
static mbedtls_x509_san_list *alternative_names(mp_obj_t names)
{
    size_t count;
    mp_obj_t *items;
    mp_obj_get_array(names, &count, &items);
    mbedtls_x509_san_list *first = NULL;
    for (size_t index = 0; index < count; index++) {
        mbedtls_x509_san_list *name = m_new0(mbedtls_x509_san_list, 1);
        mbedtls_x509_buf *text = &name->node.san.unstructured_name;
        text->p = (unsigned char *)mp_obj_str_get_data(items[index], &text->len);
        name->node.type =
            mp_obj_is_str(items[index]) ? MBEDTLS_X509_SAN_DNS_NAME : MBEDTLS_X509_SAN_IP_ADDRESS;
        name->next = first;
        first = name;
    }
    return first;
}

static mp_obj_t request(mp_obj_t key, mp_obj_t subject, mp_obj_t names)
{
    require_enrolment();
    tls_text_t key_text;
    key_text.start = mp_obj_str_get_data(key, &key_text.bytes);
    const char *subject_text = mp_obj_str_get_str(subject);
    const mbedtls_x509_san_list *alternatives = alternative_names(names);
    char *pem = m_new(char, ENROLMENT_REQUEST_BYTES);
    tls_identity_t identity = {0};
    const char *fault = NULL;
    int result = tls_identity_read_key(&identity, key_text, (tls_text_t){0}, &fault);
    if (result == 0) {
        result = enrolment_write_request(&identity.key, subject_text, alternatives, pem);
    }
    tls_identity_free(&identity);
    if (fault != NULL) {
        nlr_raise(mp_obj_new_exception_arg1(&mp_type_ValueError, mp_obj_new_str_from_cstr(fault)));
    }
    if (result != 0) {
        nlr_raise(tls_error(result));
    }
    return mp_obj_new_str_from_cstr(pem);
}
static MP_DEFINE_CONST_FUN_OBJ_3(request_obj, request);

static const mp_rom_map_elem_t identity_globals_table[] = {
    {MP_ROM_QSTR(MP_QSTR___name__), MP_ROM_QSTR(MP_QSTR__lions_identity)},
    {MP_ROM_QSTR(MP_QSTR_serial_number), MP_ROM_PTR(&serial_number_obj)},
    {MP_ROM_QSTR(MP_QSTR_hostname), MP_ROM_PTR(&hostname_obj)},
    {MP_ROM_QSTR(MP_QSTR_make_key), MP_ROM_PTR(&make_key_obj)},
    {MP_ROM_QSTR(MP_QSTR_request), MP_ROM_PTR(&request_obj)},
};
static MP_DEFINE_CONST_DICT(identity_globals, identity_globals_table);

const mp_obj_module_t lions_identity_module = {{&mp_type_module},
                                               (mp_obj_dict_t *)&identity_globals};
MP_REGISTER_MODULE(MP_QSTR__lions_identity, lions_identity_module);
