/* An app's files, as the host tool packs them. docs/formats.md gives the layout. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BUNDLE_PATH_BYTES_MAX 1024

typedef struct {
    uint32_t path_offset;
    uint16_t path_bytes;
    uint16_t is_folder;
    uint32_t data_offset;
    uint32_t data_bytes;
    uint64_t modified_s;
} bundle_entry_t;

/* False if the bundle is of an unknown version, or anything in it points outside it. */
bool bundle_is_sound(void);

uint32_t bundle_bytes(void);
const char *bundle_at(uint32_t offset);

/* `path` has no slash at either end; the root's is empty. NULL if there is no such entry. */
const bundle_entry_t *bundle_find(const char *path, size_t path_bytes);

/* The entry of `folder` that comes after `previous`, which at first is the folder. Else NULL. */
const bundle_entry_t *bundle_next_in(const bundle_entry_t *folder, const bundle_entry_t *previous);
