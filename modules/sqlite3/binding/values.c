/* Between Python's objects and SQLite's five types. */
#include "modules/sqlite3/binding/binding.h"

#include <string.h>

#include "py/objint.h"
#include "py/objstr.h"

#include "micropython-port/numbers/conversion.h"

#define SURROGATE_LEAD 0xed

static int64_t integer_of(mp_obj_t number)
{
    if (mp_obj_is_small_int(number)) {
        return MP_OBJ_SMALL_INT_VALUE(number);
    }
    mp_int_t low_bits = mp_obj_int_get_truncated(number);
    if (!mp_obj_equal(number, mp_obj_new_int(low_bits))) {
        mp_raise_msg(&mp_type_OverflowError,
                     MP_ERROR_TEXT("Python int too large to convert to SQLite INTEGER"));
    }
    return low_bits;
}

int int_from_python(mp_obj_t number)
{
    int64_t value = integer_of(number_index(number));
    if (value < INT_MIN || value > INT_MAX) {
        mp_raise_msg(&mp_type_OverflowError,
                     MP_ERROR_TEXT("Python int too large to convert to C int"));
    }
    return (int)value;
}

/* A str may hold half of a surrogate pair, which encode() refuses. */
static mp_buffer_info_t utf8_of(mp_obj_t text)
{
    mp_buffer_info_t buffer;
    buffer.buf = (void *)mp_obj_str_get_data(text, &buffer.len);
    if (memchr(buffer.buf, SURROGATE_LEAD, buffer.len) != NULL) {
        mp_call_function_0(mp_load_attr(text, MP_QSTR_encode));
    }
    return buffer;
}

static mp_obj_t plain_text(mp_obj_t object)
{
    mp_obj_t text = is_python_instance(object)
                        ? mp_obj_cast_to_native_base(object, MP_OBJ_FROM_PTR(&mp_type_str))
                        : object;
    return text != MP_OBJ_NULL && mp_obj_is_str(text) ? text : MP_OBJ_NULL;
}

const char *text_from_python(mp_obj_t object)
{
    mp_obj_t text = plain_text(object);
    if (text == MP_OBJ_NULL) {
        mp_raise_msg_varg(&mp_type_TypeError, MP_ERROR_TEXT("argument must be str, not %s"),
                          mp_obj_get_type_str(object));
    }
    mp_buffer_info_t buffer = utf8_of(text);
    if (strlen(buffer.buf) != buffer.len) {
        mp_raise_ValueError(MP_ERROR_TEXT("embedded null character"));
    }
    return buffer.buf;
}

bool value_from_python(mp_obj_t object, bool is_exact, value_t *value)
{
    if (!is_exact && is_python_instance(object)) {
        mp_obj_t text = plain_text(object);
        object = text != MP_OBJ_NULL ? text : number_plain(object);
    }
    if (mp_obj_is_int(object)) {
        *value = (value_t){SQLITE_INTEGER, .integer = integer_of(object)};
    } else if (is_float(object)) {
        *value = (value_t){SQLITE_FLOAT, .real = mp_obj_float_get(object)};
    } else if (mp_obj_is_str(object)) {
        *value = (value_t){SQLITE_TEXT, .bytes = utf8_of(object)};
    } else if (mp_obj_is_bool(object)) {
        *value = (value_t){SQLITE_INTEGER, .integer = object == mp_const_true};
    } else if (object == mp_const_none) {
        *value = (value_t){.type = SQLITE_NULL};
    } else {
        const mp_obj_type_t *type = mp_obj_get_type(object);
        if ((is_exact && type != &mp_type_bytes && type != &mp_type_bytearray) ||
            !mp_get_buffer(object, &value->bytes, MP_BUFFER_READ)) {
            return false;
        }
        value->type = SQLITE_BLOB;
        value->bytes.buf = value->bytes.len > 0 ? value->bytes.buf : ""; /* NULL would be NULL. */
    }
    return true;
}

mp_obj_t text_to_python(const void *text, size_t bytes)
{
    if (text == NULL) {
        mp_raise_type(&mp_type_MemoryError);
    }
    byte all_bits = 0;
    for (size_t index = 0; index < bytes; index++) {
        all_bits |= ((const byte *)text)[index];
    }
    if (all_bits < 0x80) {
        return mp_obj_new_str_copy(&mp_type_str, text, bytes);
    }
    return mp_call_function_0(mp_load_attr(mp_obj_new_bytes(text, bytes), MP_QSTR_decode));
}

mp_obj_t value_to_python(sqlite3_value *value)
{
    switch (sqlite3_value_type(value)) {
    case SQLITE_INTEGER:
        return mp_obj_new_int(sqlite3_value_int64(value));
    case SQLITE_FLOAT:
        return mp_obj_new_float(sqlite3_value_double(value));
    case SQLITE_TEXT: {
        const void *text = sqlite3_value_text(value);
        return text_to_python(text, sqlite3_value_bytes(value));
    }
    case SQLITE_BLOB: {
        size_t bytes = sqlite3_value_bytes(value);
        const void *data = bytes > 0 ? sqlite3_value_blob(value) : "";
        if (data == NULL) {
            mp_raise_type(&mp_type_MemoryError);
        }
        return mp_obj_new_bytes(data, bytes);
    }
    default:
        return mp_const_none;
    }
}
