/* FileIO, BufferedReader, BufferedWriter and BufferedRandom, which differ only in how they start.
 */
#include <string.h>

#include "py/cstack.h"

#include "micropython-port/io/binary.h"
#include "micropython-port/io/hooks.h"

/* A read() of more than this first finds out whether there is so much. */
#define TRUSTED_READ_BYTES 65536

static mp_obj_t read_line(binary_t *self, size_t limit)
{
    vstr_t line = {0};
    for (const byte *newline = NULL; newline == NULL && line.len < limit;) {
        mp_int_t got = self->start < self->end ? 1 : binary_fill(self);
        if (got == RAW_NOT_READY && line.len == 0) {
            return mp_const_none;
        }
        if (got <= 0) {
            break;
        }
        const byte *start = self->input + self->start;
        size_t bytes = MIN(self->end - self->start, limit - line.len);
        newline = memchr(start, '\n', bytes);
        bytes = newline != NULL ? (size_t)(newline + 1 - start) : bytes;
        if (line.buf == NULL) {
            vstr_init(&line, bytes + 1);
        }
        vstr_add_strn(&line, (const char *)start, bytes);
        self->start += bytes;
    }
    return line.buf != NULL ? mp_obj_new_bytes_from_vstr(&line) : mp_const_empty_bytes;
}

static mp_obj_t read_bytes(binary_t *self, size_t limit, bool once)
{
    size_t expected = limit;
    if (limit > TRUSTED_READ_BYTES) {
        /* Asking for one byte more finds the end, or finds that the file has grown. */
        expected = self->is_file ? MIN(limit, binary_bytes_left(self) + 1) : IO_BUFFER_BYTES;
    }
    vstr_t data;
    vstr_init(&data, expected + 1);
    while (data.len < limit && !(once && data.len > 0)) {
        vstr_hint_size(&data, 2);
        int error;
        size_t room = MIN(data.alloc - 1, limit) - data.len;
        mp_uint_t done = binary_read_stream(self, data.buf + data.len, room, &error);
        if (done == MP_STREAM_ERROR && data.len == 0) {
            return mp_const_none;
        }
        if (done == MP_STREAM_ERROR || done == 0) {
            break;
        }
        data.len += done;
    }
    return mp_obj_new_bytes_from_vstr(&data);
}

static mp_obj_t binary_read(void *self, size_t limit, bool one_line)
{
    CLAIM_SIDE((binary_t *)self, input);
    binary_require_readable(self);
    return one_line ? read_line(self, limit) : read_bytes(self, limit, false);
}

static mp_obj_t binary_read1(size_t count, const mp_obj_t *arguments)
{
    size_t limit = io_limit(count, arguments);
    binary_t *self = io_native(arguments[0]);
    binary_require_readable(self);
    return read_bytes(self, MIN(limit, TRUSTED_READ_BYTES), true);
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(binary_read1_obj, 1, 2, binary_read1);

static mp_obj_t binary_peek(size_t count, const mp_obj_t *arguments)
{
    (void)count;
    binary_t *self = io_native(arguments[0]);
    binary_require_readable(self);
    if (self->start == self->end) {
        binary_fill(self);
    }
    return mp_obj_new_bytes(self->input + self->start, self->end - self->start);
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(binary_peek_obj, 1, 2, binary_peek);

static mp_uint_t binary_write_stream(mp_obj_t self, const void *data, mp_uint_t bytes, int *error)
{
    (void)error;
    binary_write(io_native(self), data, bytes);
    return bytes;
}

static size_t binary_write_object(void *self, mp_obj_t data)
{
    mp_buffer_info_t view;
    mp_get_buffer_raise(data, &view, MP_BUFFER_READ);
    binary_write(self, view.buf, view.len);
    return view.len;
}

static mp_obj_t seek_method(size_t count, const mp_obj_t *arguments)
{
    struct mp_stream_seek_t seek = io_seek_arguments(count, arguments);
    return mp_obj_new_int(binary_seek(io_native(arguments[0]), seek.offset, seek.whence));
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(seek_obj, 2, 3, seek_method);

static mp_obj_t tell_method(mp_obj_t self)
{
    return mp_obj_new_int(binary_tell(io_native(self)));
}
static MP_DEFINE_CONST_FUN_OBJ_1(tell_obj, tell_method);

static mp_obj_t truncate_method(size_t count, const mp_obj_t *arguments)
{
    return binary_truncate(io_native(arguments[0]), io_new_size(count, arguments));
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(truncate_obj, 1, 2, truncate_method);

static mp_obj_t detach_method(mp_obj_t self)
{
    return binary_detach(io_native(self));
}
static MP_DEFINE_CONST_FUN_OBJ_1(detach_obj, detach_method);

static mp_obj_t readable_method(mp_obj_t object)
{
    binary_t *self = io_native(object);
    binary_require_open(self);
    return mp_obj_new_bool(self->is_readable);
}
static MP_DEFINE_CONST_FUN_OBJ_1(readable_obj, readable_method);

static mp_obj_t writable_method(mp_obj_t object)
{
    binary_t *self = io_native(object);
    binary_require_open(self);
    return mp_obj_new_bool(self->is_writable);
}
static MP_DEFINE_CONST_FUN_OBJ_1(writable_obj, writable_method);

static mp_obj_t seekable_method(mp_obj_t self)
{
    return mp_obj_new_bool(binary_is_seekable(io_native(self)));
}
static MP_DEFINE_CONST_FUN_OBJ_1(seekable_obj, seekable_method);

/* The mode as CPython gives it for a binary file. */
static mp_obj_t plain_mode(const binary_t *self)
{
    const char *letter = strpbrk(mp_obj_str_get_str(self->mode), "ax");
    char mode[] = {self->is_readable ? 'r' : 'w', 'b', '+'};
    if (letter != NULL) {
        mode[0] = *letter;
    }
    return mp_obj_new_str(mode, self->is_readable && self->is_writable ? 3 : 2);
}

static void load_from_raw(const binary_t *self, qstr name, mp_obj_t *slots)
{
    if (self->raw != MP_OBJ_NULL) {
        mp_cstack_check();
        mp_load_method_maybe(self->raw, name, slots);
    }
}

void binary_attribute(mp_obj_t object, qstr name, mp_obj_t *slots)
{
    const binary_t *self = MP_OBJ_TO_PTR(object);
    if (slots[0] != MP_OBJ_NULL) {
        return;
    }
    switch (name) {
    case MP_QSTR_closed:
        if (!self->is_closed) {
            load_from_raw(self, name, slots);
        }
        slots[0] = slots[0] != MP_OBJ_NULL ? slots[0] : mp_obj_new_bool(self->is_closed);
        break;
    case MP_QSTR_raw:
        slots[0] = self->is_file ? object : self->raw != MP_OBJ_NULL ? self->raw : mp_const_none;
        break;
    case MP_QSTR_name:
    case MP_QSTR_mode:
        if (self->name != MP_OBJ_NULL) {
            slots[0] = name == MP_QSTR_name ? self->name : plain_mode(self);
        } else {
            load_from_raw(self, name, slots);
        }
        break;
    case MP_QSTR_start_read: /* A volume's file has these, for lions.fs. */
    case MP_QSTR_start_write:
    case MP_QSTR_start_flush:
    case MP_QSTR_start_close:
        load_from_raw(self, name, slots);
        break;
    default:
        slots[1] = MP_OBJ_SENTINEL; /* Go on to the methods. */
    }
}

static void binary_print(const mp_print_t *print, mp_obj_t object, mp_print_kind_t kind)
{
    (void)kind;
    const binary_t *self = MP_OBJ_TO_PTR(object);
    mp_printf(print, "<io.%q", self->base.type->name);
    if (self->name != MP_OBJ_NULL) {
        mp_print_str(print, " name=");
        mp_obj_print_helper(print, self->name, PRINT_REPR);
    }
    mp_print_str(print, ">");
}

static mp_obj_t buffered_make_new(const mp_obj_type_t *type, size_t count, size_t keywords,
                                  const mp_obj_t *arguments)
{
    static const mp_arg_t allowed[] = {
        {MP_QSTR_raw, MP_ARG_REQUIRED | MP_ARG_OBJ, {.u_obj = MP_OBJ_NULL}},
        {MP_QSTR_buffer_size, MP_ARG_INT, {.u_int = IO_BUFFER_BYTES}},
    };
    mp_arg_val_t given[MP_ARRAY_SIZE(allowed)];
    mp_arg_parse_all_kw_array(count, keywords, arguments, MP_ARRAY_SIZE(allowed), allowed, given);
    if (given[1].u_int <= 0) {
        mp_raise_ValueError(MP_ERROR_TEXT("buffer size must be strictly positive"));
    }
    binary_t *self = binary_over(type, given[0].u_obj);
    bool reads = type != &io_writer_type, writes = type != &io_reader_type;
    if ((reads && !self->is_readable) || (writes && !self->is_writable)) {
        io_raise_unsupported(MP_EBADF,
                             reads && !self->is_readable ? "not readable" : "not writable");
    }
    self->is_readable = reads;
    self->is_writable = writes;
    /* A text file on top needs a whole character at once. */
    self->capacity = MAX(given[1].u_int, reads ? 2 * CODEC_CHARACTER_BYTES_MAX : 1);
    self->output = writes ? m_new(byte, self->capacity) : NULL;
    return MP_OBJ_FROM_PTR(self);
}

/* FileIO(file, mode="r") is open() in binary mode. */
static mp_obj_t file_make_new(const mp_obj_type_t *type, size_t count, size_t keywords,
                              const mp_obj_t *arguments)
{
    (void)type;
    static const mp_arg_t allowed[] = {
        {MP_QSTR_file, MP_ARG_REQUIRED | MP_ARG_OBJ, {.u_obj = MP_OBJ_NULL}},
        {MP_QSTR_mode, MP_ARG_OBJ, {.u_obj = MP_OBJ_NEW_QSTR(MP_QSTR_r)}},
    };
    mp_arg_val_t given[MP_ARRAY_SIZE(allowed)];
    mp_arg_parse_all_kw_array(count, keywords, arguments, MP_ARRAY_SIZE(allowed), allowed, given);
    mp_obj_t file = mp_call_function_2(MP_OBJ_FROM_PTR(&io_open_obj), given[0].u_obj,
                                       in_binary_mode(given[1].u_obj));
    return mp_obj_is_exact_type(file, &io_file_type) ? file : binary_over(&io_file_type, file);
}

static const mp_rom_map_elem_t binary_methods_table[] = {
    IO_COMMON_METHODS,
    IO_METHOD(MP_QSTR_seek, seek_obj),
    IO_METHOD(MP_QSTR_tell, tell_obj),
    IO_METHOD(MP_QSTR_read1, binary_read1_obj),
    IO_METHOD(MP_QSTR_readall, io_read_obj),
    IO_METHOD(MP_QSTR_peek, binary_peek_obj),
    IO_METHOD(MP_QSTR_truncate, truncate_obj),
    IO_METHOD(MP_QSTR_detach, detach_obj),
    IO_METHOD(MP_QSTR_readable, readable_obj),
    IO_METHOD(MP_QSTR_writable, writable_obj),
    IO_METHOD(MP_QSTR_seekable, seekable_obj),
    IO_METHOD(MP_QSTR_fileno, io_unsupported_obj),
};
static MP_DEFINE_CONST_DICT(binary_methods, binary_methods_table);

static const io_protocol_t binary_protocol = {
    {binary_read_stream, binary_write_stream, binary_ioctl, false},
    binary_read,
    binary_write_object,
    binary_require_open};

#define DEFINE_BINARY_TYPE(variable, name, constructor)                                            \
    MP_DEFINE_CONST_OBJ_TYPE(variable, name, IO_TYPE_FLAGS, make_new, constructor, print,          \
                             binary_print, attr, binary_attribute, iter, io_next_line, buffer,     \
                             binary_get_buffer, protocol, &binary_protocol, parent, &io_base_type, \
                             locals_dict, &binary_methods)

DEFINE_BINARY_TYPE(io_file_type, MP_QSTR_FileIO, file_make_new);
DEFINE_BINARY_TYPE(io_reader_type, MP_QSTR_BufferedReader, buffered_make_new);
DEFINE_BINARY_TYPE(io_writer_type, MP_QSTR_BufferedWriter, buffered_make_new);
DEFINE_BINARY_TYPE(io_random_type, MP_QSTR_BufferedRandom, buffered_make_new);

bool is_binary_type(const mp_obj_type_t *type)
{
    return !mp_obj_is_instance_type(type) &&
           MP_OBJ_TYPE_GET_SLOT_OR_NULL(type, protocol) == &binary_protocol;
}
