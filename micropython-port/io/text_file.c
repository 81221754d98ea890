/* TextIOWrapper, but for reading. */
#include "micropython-port/io/text_file.h"

#include <string.h>

#include "py/unicode.h"

text_file_options_t text_file_options(mp_obj_t encoding, mp_obj_t errors, mp_obj_t newline)
{
    if (encoding == mp_const_none || mp_obj_equal(encoding, MP_OBJ_NEW_QSTR(MP_QSTR_locale))) {
        encoding = MP_OBJ_NEW_QSTR(MP_QSTR_utf_hyphen_8);
    }
    return (text_file_options_t){
        .encoding = encoding,
        .errors = errors == mp_const_none ? MP_OBJ_NEW_QSTR(MP_QSTR_strict)
                                          : codec_str_argument(errors, "errors"),
        .codec = codec_named(encoding),
        .newline = newline_named(newline),
    };
}

static void set_options(text_file_t *self, text_file_options_t options)
{
    if (options.codec != self->options.codec) {
        self->expects_mark = self->owes_mark = options.codec->little != NULL;
        self->codec = self->expects_mark ? options.codec->little : options.codec;
    }
    self->options = options;
}

text_file_t *text_file_new(binary_t *binary, mp_obj_t buffer, text_file_options_t options)
{
    text_file_t *self = m_new_obj(text_file_t);
    *self = (text_file_t){.base = {&io_text_type}, .binary = binary, .buffer = buffer};
    set_options(self, options);
    return self;
}

static binary_t *binary_of(mp_obj_t object)
{
    const text_file_t *self = io_native(object);
    if (self->is_detached) {
        mp_raise_ValueError(MP_ERROR_TEXT("underlying buffer has been detached"));
    }
    return self->binary;
}

void text_file_require_open(void *self)
{
    binary_require_open(binary_of(self));
}

/* Whether a write now would be the first thing in the stream. */
static bool writes_at_start(binary_t *binary)
{
    return !binary_is_seekable(binary) || binary_tell(binary) == 0;
}

static void write_bytes(text_file_t *self, const void *data, size_t bytes, bool ends_line)
{
    self->replacement.len = 0;
    binary_write(self->binary, data, bytes);
    self->owes_mark = self->expects_mark = false;
    if (ends_line) {
        binary_flush(self->binary);
    }
}

static bool must_flush(const text_file_t *self, const byte *text, size_t bytes)
{
    return self->options.flushes_lines && (memchr(text, '\n', bytes) || memchr(text, '\r', bytes));
}

static bool writes_unchanged(const text_file_t *self)
{
    return self->codec == &codec_utf8 && !self->owes_mark &&
           !newline_changes_output(self->options.newline);
}

static void write_text(void *object, const byte *text, size_t bytes)
{
    text_file_t *self = object;
    CLAIM_SIDE(self->binary, output);
    bool flushes = must_flush(self, text, bytes);
    if (writes_unchanged(self) && codec_utf8_bytes(text, bytes) == bytes) {
        write_bytes(self, text, bytes, flushes);
        return;
    }
    vstr_t translated, encoded;
    vstr_init(&translated, bytes + 1);
    if (newline_changes_output(self->options.newline)) {
        newline_translate(self->options.newline, text, bytes, &translated);
    } else {
        vstr_add_strn(&translated, (const char *)text, bytes);
    }
    vstr_init(&encoded, (translated.len + 1) * self->codec->unit_bytes);
    if (self->owes_mark && writes_at_start(self->binary)) {
        codec_add_mark(self->codec, &encoded);
    }
    codec_encode(&(conversion_t){self->codec, self->options.errors,
                                 (const byte *)vstr_null_terminated_str(&translated),
                                 translated.len, MP_OBJ_NULL, &encoded});
    write_bytes(self, encoded.buf, encoded.len, flushes);
    vstr_clear(&translated);
    vstr_clear(&encoded);
}

/* As in MicroPython, a plain file of UTF-8 takes any bytes. For any other they must be UTF-8. */
static mp_uint_t text_write_stream(mp_obj_t object, const void *data, mp_uint_t bytes, int *error)
{
    (void)error;
    text_file_t *self = io_native(object);
    text_file_require_open(self);
    if (self->options.codec == &codec_utf8 && writes_unchanged(self)) {
        write_bytes(self, data, bytes, must_flush(self, data, bytes));
    } else {
        write_in_characters(&self->partial, data, bytes, write_text, self);
    }
    return bytes;
}

static size_t text_write(void *self, mp_obj_t data)
{
    mp_buffer_info_t view;
    mp_get_buffer_raise(data, &view, MP_BUFFER_READ);
    if (codec_as_str(data) == MP_OBJ_NULL) {
        return text_write_stream(self, view.buf, view.len, NULL);
    }
    text_file_require_open(self);
    write_text(self, view.buf, view.len);
    size_t plain = codec_ascii_bytes(view.buf, view.len);
    return plain + utf8_charlen((const byte *)view.buf + plain, view.len - plain);
}

static mp_uint_t text_read_stream(mp_obj_t self, void *data, mp_uint_t bytes, int *error)
{
    return binary_read_stream(binary_of(self), data, bytes, error);
}

static mp_off_t text_seek(text_file_t *self, struct mp_stream_seek_t seek)
{
    binary_t *binary = binary_of(self);
    CLAIM_SIDE(binary, input);
    mp_off_t place = binary_seek(binary, seek.offset, seek.whence);
    if (seek.offset == 0 && seek.whence == MP_SEEK_CUR) {
        /* The look for a \n after a \r may have passed over bytes that are still to be read. */
        bool has_looked_ahead = self->replacement.len > 0 && self->replacement_read == 0;
        return has_looked_ahead ? place - self->replaced_bytes : place;
    }
    if (self->expects_mark && place > 0 && binary->is_readable) {
        binary_seek(binary, 0, MP_SEEK_SET); /* Only the mark tells the order of the bytes. */
        text_file_read_mark(self, false);
        binary_seek(binary, place, MP_SEEK_SET);
    }
    self->replacement.len = 0;
    self->expects_mark = self->owes_mark = place == 0 && self->options.codec->little != NULL;
    return place;
}

static mp_uint_t text_ioctl(mp_obj_t object, mp_uint_t request, uintptr_t argument, int *error)
{
    if (request != MP_STREAM_SEEK) {
        return binary_ioctl(binary_of(object), request, argument, error);
    }
    struct mp_stream_seek_t *seek = (struct mp_stream_seek_t *)argument;
    seek->offset = text_seek(io_native(object), *seek);
    return 0;
}

static mp_obj_t seek_method(size_t count, const mp_obj_t *arguments)
{
    return mp_obj_new_int(text_seek(io_native(arguments[0]), io_seek_arguments(count, arguments)));
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(seek_obj, 2, 3, seek_method);

static mp_obj_t truncate_method(size_t count, const mp_obj_t *arguments)
{
    return binary_truncate(binary_of(arguments[0]), io_new_size(count, arguments));
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(truncate_obj, 1, 2, truncate_method);

static mp_obj_t detach_method(mp_obj_t object)
{
    text_file_t *self = io_native(object);
    binary_t *binary = binary_of(object);
    if (MP_OBJ_FROM_PTR(binary) == self->buffer) {
        binary_flush(binary);
    } else {
        binary_detach(binary);
    }
    self->is_detached = true;
    return self->buffer;
}
static MP_DEFINE_CONST_FUN_OBJ_1(detach_obj, detach_method);

static mp_obj_t reconfigure_method(size_t count, const mp_obj_t *arguments, mp_map_t *keywords)
{
    enum {
        ENCODING,
        ERRORS,
        NEWLINE,
        LINE_BUFFERING
    };
    static const mp_arg_t allowed[] = {
        {MP_QSTR_encoding, MP_ARG_KW_ONLY | MP_ARG_OBJ, {.u_obj = mp_const_none}},
        {MP_QSTR_errors, MP_ARG_KW_ONLY | MP_ARG_OBJ, {.u_obj = mp_const_none}},
        {MP_QSTR_newline, MP_ARG_KW_ONLY | MP_ARG_OBJ, {.u_obj = MP_OBJ_NULL}},
        {MP_QSTR_line_buffering, MP_ARG_KW_ONLY | MP_ARG_OBJ, {.u_obj = mp_const_none}},
        {MP_QSTR_write_through, MP_ARG_KW_ONLY | MP_ARG_OBJ, {.u_obj = mp_const_none}},
    };
    mp_arg_val_t given[MP_ARRAY_SIZE(allowed)];
    mp_arg_parse_all(count - 1, arguments + 1, keywords, MP_ARRAY_SIZE(allowed), allowed, given);
    text_file_t *self = io_native(arguments[0]);
    mp_obj_t encoding = given[ENCODING].u_obj, errors = given[ERRORS].u_obj;
    mp_obj_t newline = given[NEWLINE].u_obj, flushes = given[LINE_BUFFERING].u_obj;
    if (encoding == mp_const_none) {
        encoding = self->options.encoding;
        errors = errors == mp_const_none ? self->options.errors : errors;
    }
    text_file_options_t options = text_file_options(encoding, errors, mp_const_none);
    options.newline = newline == MP_OBJ_NULL ? self->options.newline : newline_named(newline);
    options.flushes_lines =
        flushes == mp_const_none ? self->options.flushes_lines : mp_obj_is_true(flushes);
    set_options(self, options);
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_KW(reconfigure_obj, 1, reconfigure_method);

static void text_attribute(mp_obj_t object, qstr name, mp_obj_t *slots)
{
    const text_file_t *self = MP_OBJ_TO_PTR(object);
    if (slots[0] != MP_OBJ_NULL) {
        return;
    }
    switch (name) {
    case MP_QSTR_buffer:
        slots[0] = self->is_detached ? mp_const_none : self->buffer;
        break;
    case MP_QSTR_encoding:
        slots[0] = self->options.encoding;
        break;
    case MP_QSTR_errors:
        slots[0] = self->options.errors;
        break;
    case MP_QSTR_newlines:
        slots[0] = newlines_seen(newline_is_any(self->options.newline) ? self->seen : 0);
        break;
    case MP_QSTR_line_buffering:
        slots[0] = mp_obj_new_bool(self->options.flushes_lines);
        break;
    case MP_QSTR_write_through:
        slots[0] = mp_const_true;
        break;
    case MP_QSTR_mode:
        slots[0] = self->binary->mode;
        break;
    case MP_QSTR_name:
    case MP_QSTR_closed:
    case MP_QSTR_readable:
    case MP_QSTR_writable:
    case MP_QSTR_seekable:
    case MP_QSTR_start_read:
    case MP_QSTR_start_write:
    case MP_QSTR_start_flush:
    case MP_QSTR_start_close:
        mp_load_method_maybe(binary_of(object), name, slots);
        break;
    default:
        slots[1] = MP_OBJ_SENTINEL; /* Go on to the methods. */
    }
}

static void text_print(const mp_print_t *print, mp_obj_t object, mp_print_kind_t kind)
{
    (void)kind;
    const text_file_t *self = MP_OBJ_TO_PTR(object);
    mp_print_str(print, "<io.TextIOWrapper ");
    if (self->binary->name != MP_OBJ_NULL) {
        mp_print_str(print, "name=");
        mp_obj_print_helper(print, self->binary->name, PRINT_REPR);
        mp_printf(print, " mode='%s' ", mp_obj_str_get_str(self->binary->mode));
    }
    mp_print_str(print, "encoding=");
    mp_obj_print_helper(print, self->options.encoding, PRINT_REPR);
    mp_print_str(print, ">");
}

static mp_int_t text_get_buffer(mp_obj_t self, mp_buffer_info_t *view, mp_uint_t flags)
{
    return binary_get_buffer(binary_of(self), view, flags);
}

static mp_obj_t text_make_new(const mp_obj_type_t *type, size_t count, size_t keywords,
                              const mp_obj_t *arguments)
{
    (void)type;
    enum {
        BUFFER,
        ENCODING,
        ERRORS,
        NEWLINE,
        LINE_BUFFERING
    };
    static const mp_arg_t allowed[] = {
        {MP_QSTR_buffer, MP_ARG_REQUIRED | MP_ARG_OBJ, {.u_obj = MP_OBJ_NULL}},
        {MP_QSTR_encoding, MP_ARG_OBJ, {.u_obj = mp_const_none}},
        {MP_QSTR_errors, MP_ARG_OBJ, {.u_obj = mp_const_none}},
        {MP_QSTR_newline, MP_ARG_OBJ, {.u_obj = mp_const_none}},
        {MP_QSTR_line_buffering, MP_ARG_BOOL, {.u_bool = false}},
        {MP_QSTR_write_through, MP_ARG_BOOL, {.u_bool = false}},
    };
    mp_arg_val_t given[MP_ARRAY_SIZE(allowed)];
    mp_arg_parse_all_kw_array(count, keywords, arguments, MP_ARRAY_SIZE(allowed), allowed, given);
    text_file_options_t options =
        text_file_options(given[ENCODING].u_obj, given[ERRORS].u_obj, given[NEWLINE].u_obj);
    options.flushes_lines = given[LINE_BUFFERING].u_bool;
    mp_obj_t buffer = given[BUFFER].u_obj;
    binary_t *binary = is_binary_type(mp_obj_get_type(buffer))
                           ? MP_OBJ_TO_PTR(buffer)
                           : binary_over(&io_random_type, buffer);
    return MP_OBJ_FROM_PTR(text_file_new(binary, buffer, options));
}

static const mp_rom_map_elem_t text_methods_table[] = {
    IO_COMMON_METHODS,
    IO_METHOD(MP_QSTR_seek, seek_obj),
    IO_METHOD(MP_QSTR_tell, io_tell_obj),
    IO_METHOD(MP_QSTR_truncate, truncate_obj),
    IO_METHOD(MP_QSTR_detach, detach_obj),
    IO_METHOD(MP_QSTR_reconfigure, reconfigure_obj),
    IO_METHOD(MP_QSTR_fileno, io_unsupported_obj),
};
static MP_DEFINE_CONST_DICT(text_methods, text_methods_table);

static const io_protocol_t text_protocol = {{text_read_stream, text_write_stream, text_ioctl, true},
                                            text_file_read,
                                            text_write,
                                            text_file_require_open};

MP_DEFINE_CONST_OBJ_TYPE(io_text_type, MP_QSTR_TextIOWrapper, IO_TYPE_FLAGS, make_new,
                         text_make_new, print, text_print, attr, text_attribute, iter, io_next_line,
                         buffer, text_get_buffer, protocol, &text_protocol, parent, &io_base_type,
                         locals_dict, &text_methods);
