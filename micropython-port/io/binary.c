/* The buffering itself. binary_types.c has the methods. */
#include "micropython-port/io/binary.h"

#include <string.h>

#include "py/cstack.h"

/* extmod/vfs_fat.h would bring all of FatFs with it. */
extern const mp_obj_type_t mp_type_vfs_fat_fileio, mp_type_vfs_fat_textio;

binary_t *binary_new(const mp_obj_type_t *type, mp_obj_t raw)
{
    binary_t *self = m_new_obj(binary_t);
    *self = (binary_t){.base = {type}, .raw = raw, .capacity = IO_BUFFER_BYTES};
    return self;
}

binary_t *binary_over(const mp_obj_type_t *type, mp_obj_t raw)
{
    bool reads_into = raw_has(raw, MP_QSTR_readinto);
    if (!reads_into && !raw_has(raw, MP_QSTR_read) && !raw_has(raw, MP_QSTR_write)) {
        mp_raise_msg_varg(&mp_type_TypeError, MP_ERROR_TEXT("'%s' object is not a stream"),
                          mp_obj_get_type_str(raw));
    }
    binary_t *self = binary_new(type, raw);
    self->is_readable =
        raw_can(raw, MP_QSTR_readable, reads_into ? MP_QSTR_readinto : MP_QSTR_read);
    self->is_writable = raw_can(raw, MP_QSTR_writable, MP_QSTR_write);
    return self;
}

/* Returns the raw stream. */
static mp_obj_t open_raw(const binary_t *self)
{
    if (self->raw == MP_OBJ_NULL) {
        mp_raise_ValueError(MP_ERROR_TEXT("underlying buffer has been detached"));
    }
    if (self->is_closed && self->is_file) {
        /* CPython raises a ValueError, and each of MicroPython's file systems its own OSError. */
        bool is_fat = mp_obj_is_exact_type(self->raw, &mp_type_vfs_fat_fileio) ||
                      mp_obj_is_exact_type(self->raw, &mp_type_vfs_fat_textio);
        io_raise_unsupported(is_fat ? MP_EINVAL : MP_EBADF, "I/O operation on closed file");
    }
    if (self->is_closed) {
        mp_raise_ValueError(MP_ERROR_TEXT("I/O operation on closed file"));
    }
    return self->raw;
}

void binary_require_open(void *self)
{
    open_raw(self);
}

static void write_held(binary_t *self)
{
    if (self->output == NULL && !self->is_file) {
        return;
    }
    CLAIM_SIDE(self, output);
    size_t held = self->held;
    if (held > 0) {
        self->held = 0;
        raw_write_all(open_raw(self), self->output, held);
    }
}

void binary_require_readable(binary_t *self)
{
    open_raw(self);
    if (!self->is_readable) {
        io_raise_unsupported(MP_EBADF, "not readable");
    }
    write_held(self);
}

bool binary_is_seekable(const binary_t *self)
{
    mp_obj_t raw = open_raw(self);
    return self->is_file || raw_can(raw, MP_QSTR_seekable, MP_QSTR_seek);
}

static void end_filling(void *self)
{
    ((binary_t *)self)->is_filling = false;
}

mp_int_t binary_fill(binary_t *self)
{
    CLAIM_SIDE(self, input);
    if (self->is_filling) {
        mp_raise_msg(&mp_type_RuntimeError, MP_ERROR_TEXT("reentrant read of a file"));
    }
    if (self->input == NULL) {
        /* A small file takes a small buffer, but with room for any character and the next. */
        size_t wanted = self->is_file ? binary_bytes_left(self) + 256 : self->capacity;
        self->capacity = self->output != NULL ? self->capacity : MIN(self->capacity, wanted);
        self->input = m_new(byte, self->capacity);
    }
    size_t unread = self->end - self->start;
    memmove(self->input, self->input + self->start, unread);
    self->start = 0;
    self->end = unread;
    MP_DEFINE_NLR_JUMP_CALLBACK_FUNCTION_1(ending, end_filling, self);
    nlr_push_jump_callback(&ending.callback, mp_call_function_1_from_nlr_jump_callback);
    self->is_filling = true;
    mp_int_t done = raw_read(open_raw(self), self->input + unread, self->capacity - unread);
    nlr_pop_jump_callback(true);
    self->end = unread + MAX(done, 0);
    return done;
}

static mp_off_t seek_raw(const binary_t *self, mp_off_t offset, int whence)
{
    if (!self->is_file) {
        return raw_seek(open_raw(self), offset, whence);
    }
    int error = 0;
    mp_off_t place = mp_stream_seek(open_raw(self), offset, whence, &error);
    if (place < 0) {
        mp_raise_OSError(error);
    }
    return place;
}

size_t binary_bytes_left(binary_t *self)
{
    if (!self->is_file) {
        return 0;
    }
    mp_off_t place = seek_raw(self, 0, MP_SEEK_CUR);
    mp_off_t end = seek_raw(self, 0, MP_SEEK_END);
    seek_raw(self, place, MP_SEEK_SET);
    return MAX(end - place, 0) + self->end - self->start;
}

mp_off_t binary_tell(binary_t *self)
{
    mp_off_t place = seek_raw(self, 0, MP_SEEK_CUR);
    return place + (mp_off_t)self->held - (mp_off_t)(self->end - self->start);
}

mp_off_t binary_seek(binary_t *self, mp_off_t offset, int whence)
{
    CLAIM_SIDE(self, input);
    write_held(self);
    size_t unread = self->end - self->start;
    if (whence == MP_SEEK_CUR && offset >= 0 && (size_t)offset <= unread) {
        self->start += offset;
        return binary_tell(self);
    }
    if (whence == MP_SEEK_CUR && __builtin_sub_overflow(offset, (mp_off_t)unread, &offset)) {
        mp_raise_OSError(MP_EINVAL);
    }
    mp_off_t place = seek_raw(self, offset, whence);
    self->start = self->end = 0;
    return place;
}

/* Puts the raw stream where the reader has got to. On a socket, reads and writes are apart. */
static void give_back_unread(binary_t *self)
{
    if (self->start < self->end && binary_is_seekable(self)) {
        binary_seek(self, binary_tell(self), MP_SEEK_SET);
    }
}

static void begin_change(binary_t *self)
{
    open_raw(self);
    if (!self->is_writable) {
        io_raise_unsupported(MP_EBADF, "not writable");
    }
    give_back_unread(self);
}

/* As in MicroPython, only whole buffers go out until a flush, which suits a block device. */
void binary_write(binary_t *self, const void *data, size_t bytes)
{
    CLAIM_SIDE(self, output);
    begin_change(self);
    if (self->output == NULL) {
        raw_write_all(open_raw(self), data, bytes);
        return;
    }
    if (bytes > self->capacity - self->held && raw_protocol(open_raw(self)) == NULL) {
        data = memcpy(m_new(byte, bytes), data, bytes); /* Python might resize the original. */
    }
    for (size_t done = 0, part; done < bytes; done += part) {
        part = MIN(bytes - done, self->capacity - self->held);
        memcpy(self->output + self->held, (const byte *)data + done, part);
        self->held += part;
        if (self->held == self->capacity) {
            write_held(self);
        }
    }
}

mp_obj_t binary_truncate(binary_t *self, size_t size)
{
    CLAIM_SIDE(self, output);
    begin_change(self);
    write_held(self);
    size = size == IO_NO_LIMIT ? (size_t)binary_tell(self) : size;
    raw_truncate(open_raw(self), size);
    return mp_obj_new_int_from_uint(size);
}

void binary_flush(binary_t *self)
{
    open_raw(self);
    write_held(self);
    if (self->is_writable) {
        raw_call_if_any(open_raw(self), MP_QSTR_flush);
    }
}

void binary_close(binary_t *self)
{
    if (self->is_closed) {
        return;
    }
    mp_obj_t raw = open_raw(self);
    nlr_buf_t failure;
    bool is_written = nlr_push(&failure) == 0;
    if (is_written) {
        write_held(self);
        nlr_pop();
    }
    self->is_closed = true;
    self->start = self->end = 0;
    raw_call_if_any(raw, MP_QSTR_close);
    if (!is_written) {
        nlr_jump(failure.ret_val);
    }
}

mp_obj_t binary_detach(binary_t *self)
{
    binary_flush(self);
    give_back_unread(self);
    mp_obj_t raw = open_raw(self);
    self->raw = MP_OBJ_NULL;
    return raw;
}

mp_uint_t binary_read_stream(mp_obj_t object, void *data, mp_uint_t bytes, int *error)
{
    binary_t *self = io_native(object);
    CLAIM_SIDE(self, input);
    binary_require_readable(self);
    /* Python is asked for a buffer at a time, and never fills the caller's memory itself. */
    if (self->start == self->end && bytes > 0) {
        bool is_direct = raw_protocol(open_raw(self)) != NULL;
        mp_int_t done = is_direct ? raw_read(self->raw, data, bytes) : binary_fill(self);
        if (done == RAW_NOT_READY) {
            *error = MP_EAGAIN;
            return MP_STREAM_ERROR;
        }
        if (is_direct) {
            return done;
        }
    }
    bytes = MIN(bytes, self->end - self->start);
    if (bytes > 0) {
        memcpy(data, self->input + self->start, bytes);
        self->start += bytes;
    }
    return bytes;
}

mp_uint_t binary_ioctl(mp_obj_t object, mp_uint_t request, uintptr_t argument, int *error)
{
    binary_t *self = io_native(object);
    struct mp_stream_seek_t *seek = (struct mp_stream_seek_t *)argument;
    switch (request) {
    case MP_STREAM_CLOSE:
        binary_close(self);
        return 0;
    case MP_STREAM_FLUSH:
        binary_flush(self);
        return 0;
    case MP_STREAM_SEEK:
        seek->offset = binary_seek(self, seek->offset, seek->whence);
        return 0;
    default:
        break;
    }
    mp_obj_t raw = open_raw(self);
    mp_cstack_check();
    mp_uint_t answer =
        mp_get_stream_raise(raw, MP_STREAM_OP_IOCTL)->ioctl(raw, request, argument, error);
    bool has_unread = request == MP_STREAM_POLL && self->start < self->end;
    return has_unread ? answer | (argument & MP_STREAM_POLL_RD) : answer;
}

mp_int_t binary_get_buffer(mp_obj_t object, mp_buffer_info_t *view, mp_uint_t flags)
{
    const binary_t *self = io_native(object);
    return !(self->is_file && self->raw != MP_OBJ_NULL && mp_get_buffer(self->raw, view, flags));
}
