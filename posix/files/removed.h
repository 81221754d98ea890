/*
 * A file that loses its name while it is open lasts, under a hidden name in its volume's root,
 * until it is closed. The calls that take a volume must be made within a job of its worker.
 */
#pragma once

#include "runtime/fs/volume.h"

bool removed_is_hidden(const char *name);

/* As volume_remove of a file, volume_rename and handle_close. */
int removed_unlink(volume_t *volume, const char *path);
int removed_replace(volume_t *volume, const char *from, const char *to);
int removed_close(handle_t *handle);
