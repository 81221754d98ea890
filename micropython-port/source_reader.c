/* The build makes MicroPython's lexer, and its loader of .mpy files, open their files with these.
 */
#include <string.h>

#include "py/reader.h"
#include "py/runtime.h"

#include "micropython-port/app.h"

#define MARK_BYTES 3
#define MPY_HEADER_BYTES 4

typedef struct {
    mp_reader_t file;
    mp_uint_t start[MARK_BYTES];
    unsigned next; /* of those */
} source_t;

static mp_uint_t read_byte(void *data)
{
    source_t *source = data;
    return source->next < MARK_BYTES ? source->start[source->next++]
                                     : source->file.readbyte(source->file.data);
}

static void close_source(void *data)
{
    source_t *source = data;
    source->file.close(source->file.data);
}

/* Skips a byte order mark. */
void source_reader_new_file(mp_reader_t *reader, qstr filename)
{
    static const mp_uint_t byte_order_mark[MARK_BYTES] = {0xef, 0xbb, 0xbf};
    source_t *source = m_new_obj(source_t);
    mp_reader_new_file(&source->file, filename);
    for (unsigned index = 0; index < MARK_BYTES; index++) {
        source->start[index] = source->file.readbyte(source->file.data);
    }
    source->next = memcmp(source->start, byte_order_mark, sizeof(source->start)) ? 0 : MARK_BYTES;
    *reader = (mp_reader_t){source, read_byte, close_source};
}

/* The loader never looks for the end, and would read a file that was cut short for ever. */
static mp_uint_t read_needed_byte(void *data)
{
    source_t *source = data;
    mp_uint_t byte = source->file.readbyte(source->file.data);
    if (source->next < MPY_HEADER_BYTES) {
        source->next++; /* The loader has its own words for a bad header. */
    } else if (byte == MP_READER_EOF) {
        mp_raise_ValueError(MP_ERROR_TEXT("truncated .mpy file"));
    }
    return byte;
}

void compiled_reader_new_file(mp_reader_t *reader, qstr filename)
{
    source_t *source = m_new_obj(source_t);
    mp_reader_new_file(&source->file, filename);
    source->next = 0;
    /* VfsRom promises that its modules run in place, which only the stock reader allows. */
    uintptr_t mapped = (uintptr_t)mp_reader_try_read_rom(&source->file, 0);
    bool in_bundle = mapped - (uintptr_t)app_config->bundle.start < app_config->bundle.bytes;
    *reader = mapped != 0 && !in_bundle ? source->file
                                        : (mp_reader_t){source, read_needed_byte, close_source};
}
