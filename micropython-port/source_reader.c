/* Gives MicroPython's lexer and loader a whole file at once, without an editor's byte order mark.
 */
#include <string.h>

#include "extmod/vfs.h"
#include "py/reader.h"
#include "py/runtime.h"
#include "py/stream.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BYTE_ORDER_MARK_BYTES 3
#define READ_BYTES 16384

static size_t mark_bytes(const void *text, size_t bytes)
{
    bool marked =
        bytes >= BYTE_ORDER_MARK_BYTES && memcmp(text, BYTE_ORDER_MARK, BYTE_ORDER_MARK_BYTES) == 0;
    return marked ? BYTE_ORDER_MARK_BYTES : 0;
}

void mp_reader_new_file(mp_reader_t *reader, qstr filename)
{
    mp_obj_t arguments[] = {MP_OBJ_NEW_QSTR(filename), MP_OBJ_NEW_QSTR(MP_QSTR_rb)};
    mp_obj_t file = mp_vfs_open(2, arguments, (mp_map_t *)&mp_const_empty_map);

    mp_buffer_info_t mapped;
    if (mp_get_buffer(file, &mapped, MP_BUFFER_READ)) {
        size_t skip = mark_bytes(mapped.buf, mapped.len);
        mp_reader_new_mem(reader, (byte *)mapped.buf + skip, mapped.len - skip, MP_READER_IS_ROM);
        return;
    }

    vstr_t text;
    vstr_init(&text, READ_BYTES);
    int error = 0;
    for (size_t count = READ_BYTES; count == READ_BYTES && error == 0;) {
        count = mp_stream_read_exactly(file, vstr_add_len(&text, READ_BYTES), READ_BYTES, &error);
        vstr_cut_tail_bytes(&text, READ_BYTES - count);
    }
    mp_stream_close(file);
    if (error != 0) {
        mp_raise_OSError(error);
    }
    vstr_cut_head_bytes(&text, mark_bytes(text.buf, text.len));
    mp_reader_new_mem(reader, (byte *)text.buf, text.len, text.alloc);
}
