/* An open file of a volume. */
#pragma once

#include "posix/files/paths.h"

/* Returns a descriptor. `flags` are those of open(). */
int regular_open(const path_t *path, int flags);

/* NULL for a file of another kind. */
volume_t *regular_volume(const file_t *file);

bool regular_is_same(const file_t *one, const file_t *other);

/* Writes as much as lies before the file's end. */
int regular_overwrite(file_t *file, uint64_t place, void *data, size_t bytes, bool syncs);

/* Only the layer beneath a program for Linux has this; elsewhere it is NULL. */
__attribute__((weak)) void write_back_soon(volume_t *volume);

/*
 * After a transfer at `place` in a file: has its shared maps show what was written, or has what was
 * read show the maps. Only a program that maps files has this; elsewhere it is NULL.
 */
__attribute__((weak)) void shared_maps_exchange(const file_t *file, uint64_t place, uint8_t *data,
                                                size_t bytes, bool was_written);
