/* A small file in one call. Each blocks, closes the handle, and fails with a negative errno. */
#pragma once

#include "runtime/fs/volume.h"

/* Reads at most `bytes_max`, into memory from malloc, which the caller frees unless this fails. */
ssize_t whole_file_read(handle_t *handle, size_t bytes_max, char **data);

int whole_file_write(handle_t *handle, const void *data, size_t bytes);
