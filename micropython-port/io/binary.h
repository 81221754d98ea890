/*
 * A buffer in front of a stream of bytes. It is what open() returns in binary mode, what lies
 * under every text file, and BufferedReader, BufferedWriter and BufferedRandom.
 *
 * A call to the raw stream may run Python, which may use this stream again. So the buffers are
 * never freed or moved, and nothing that was read from this structure is trusted after such a call.
 */
#pragma once

#include "micropython-port/io/raw.h"
#include "micropython-port/threads.h"

typedef struct {
    mp_obj_base_t base;
    mp_obj_t raw;        /* MP_OBJ_NULL once detached */
    mp_obj_t name, mode; /* as open() was given them, or else MP_OBJ_NULL */
    size_t capacity;     /* of each buffer */
    byte *input;
    size_t start, end; /* of what has been read ahead */
    byte *output;      /* NULL if writes are not held back */
    size_t held;
    bool is_readable, is_writable, is_closed;
    bool is_file; /* The raw stream is a file system's, in C: it can seek, and has an end. */
    bool is_filling;
} binary_t;

/* Threads use a file one call at a time. On a socket, one may write while another waits to read. */
#define CLAIM_SIDE(binary, side)                                                                   \
    CLAIM_FOR_BLOCK(!threads_exist ? NULL : (binary)->is_file ? (void *)(binary) : &(binary)->side)

bool is_binary_type(const mp_obj_type_t *type);

/* It does not hold writes back. */
binary_t *binary_new(const mp_obj_type_t *type, mp_obj_t raw);

/* As binary_new(), and asks the raw stream what it can do. */
binary_t *binary_over(const mp_obj_type_t *type, mp_obj_t raw);

void binary_require_open(void *self);
void binary_require_readable(binary_t *self);
bool binary_is_seekable(const binary_t *self);

/* Reads more, behind what is still unread. Returns as raw_read() does. */
mp_int_t binary_fill(binary_t *self);

/* For a file, how much is unread. For any other stream, 0. */
size_t binary_bytes_left(binary_t *self);

void binary_write(binary_t *self, const void *data, size_t bytes);
mp_off_t binary_seek(binary_t *self, mp_off_t offset, int whence);
mp_off_t binary_tell(binary_t *self);
mp_obj_t binary_truncate(binary_t *self, size_t size);
void binary_flush(binary_t *self);
void binary_close(binary_t *self);

/* Returns the raw stream, after which this one is of no use. */
mp_obj_t binary_detach(binary_t *self);

/* The slots of the type, for a text file to pass calls on to. */
mp_uint_t binary_read_stream(mp_obj_t self, void *data, mp_uint_t bytes, int *error);
mp_uint_t binary_ioctl(mp_obj_t self, mp_uint_t request, uintptr_t argument, int *error);
mp_int_t binary_get_buffer(mp_obj_t self, mp_buffer_info_t *view, mp_uint_t flags);
void binary_attribute(mp_obj_t self, qstr name, mp_obj_t *slots);

/* A mode of open(), with "b" in place of any "t". */
mp_obj_t in_binary_mode(mp_obj_t mode);
