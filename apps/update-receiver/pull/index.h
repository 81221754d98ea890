/* The list of what is published. docs/reference/formats.md describes it. Nothing in it is trusted.
 */
#pragma once

#include "runtime/http/text.h"
#include "services/update/format.h"

#define INDEX_NAME "index.txt"
#define INDEX_FIRST_LINE "lionpy-updates 1"
#define INDEX_LAST_LINE "end"
#define INDEX_BYTES_MAX 65536
#define INDEX_ENTRIES_MAX 96
#define INDEX_FILE_NAME_BYTES 96
#define SHARE_ALL 10000 /* A share is in hundredths of a per cent. */

typedef struct {
    char file[INDEX_FILE_NAME_BYTES]; /* letters, digits and "-._" */
    uint32_t share;
    update_header_t header;
} index_entry_t;

typedef struct {
    size_t count;
    index_entry_t entries[INDEX_ENTRIES_MAX];
} index_t;

/* Returns NULL, or what is wrong with it: `index` is then of no use. */
const char *index_parse(index_t *index, span_t text);

/* Whether the index has a newer key, and so a board that is up to date must refuse this entry. */
bool index_has_newer_key(const index_t *index, const index_entry_t *entry);

/* Whether a later entry takes this one's place, on a board that is in shares of `share` or more. */
bool index_is_superseded(const index_t *index, const index_entry_t *entry, uint32_t share);
