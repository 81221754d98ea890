/* Memory maps. That of a file is a copy of it. */
#pragma once

#include <sys/mman.h>

#include "posix/descriptors.h"

typedef struct {
    uint8_t *start;
    size_t bytes; /* of whole pages */
    int protection;
    int flags;
    file_t *file; /* NULL for zeros */
    uint64_t place;
} map_t;

/* Gives the memory the file's bytes, and zeros after its end. */
int map_fill(const map_t *map);

/*
 * Only the layer beneath a program for Linux has this; elsewhere it is NULL. It serves a map that
 * belongs to a program or library which the build has placed, and otherwise returns 0.
 */
__attribute__((weak)) long placed_map(const map_t *map);

/* Keeps a shared map and its file alike from now on. */
int shared_maps_add(const map_t *map);

/* Writes the shared maps in this range to their files, and with `ends` forgets them there. */
int shared_maps_write_back(const uint8_t *start, size_t bytes, bool ends);

/* Has the shared maps in this range written back from now on. -EACCES if a file forbids that. */
int shared_maps_allow_writes(const uint8_t *start, size_t bytes);

/* Whether any map of a shared file has a part in the range. */
bool shared_maps_touch(const uint8_t *start, size_t bytes);
