/*
 * In front of py/qstr.c's qstr_find_strn. MicroPython asks it about every string that a program
 * makes, and it reads through each string that was interned at run time.
 */
#include "micropython-port/vm/qstr_index.h"

#include <string.h>

#include "py/runtime.h"

#define SLOTS 16384
#define INDEXED_MAX (SLOTS * 3 / 4) /* With more strings than this, the index is not used. */

qstr upstream_qstr_find(const char *text, size_t bytes);

static uint16_t slots[SLOTS];
static qstr last_indexed;

void qstr_index_clear(void)
{
    memset(slots, 0, sizeof slots);
    last_indexed = MP_QSTRnull;
}

/* Similar names have neighbouring hashes, so these are spread out. */
static size_t first_slot(size_t hash)
{
    return hash * 40503 / 4 % SLOTS;
}

static void add(qstr interned)
{
    size_t slot = first_slot(qstr_hash(interned));
    while (slots[slot] != MP_QSTRnull) {
        slot = (slot + 1) % SLOTS;
    }
    slots[slot] = (uint16_t)interned;
}

qstr qstr_find_strn(const char *str, size_t str_len)
{
    if (str_len >= 1 << (8 * MICROPY_QSTR_BYTES_IN_LEN)) {
        return MP_QSTRnull;
    }
    if (str_len == 0 || QSTR_TOTAL() > INDEXED_MAX) {
        return upstream_qstr_find(str, str_len);
    }
    while (last_indexed + 1 < QSTR_TOTAL()) {
        add(++last_indexed);
    }
    size_t slot = first_slot(qstr_compute_hash((const byte *)str, str_len));
    for (; slots[slot] != MP_QSTRnull; slot = (slot + 1) % SLOTS) {
        size_t bytes;
        const byte *text = qstr_data(slots[slot], &bytes);
        if (bytes == str_len && memcmp(text, str, bytes) == 0) {
            return slots[slot];
        }
    }
    return MP_QSTRnull;
}
