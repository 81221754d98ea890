/* Paths within one file system: names between single slashes, with none at either end. */
#pragma once

#include <stddef.h>

#define PATH_BYTES_MAX 1024

/*
 * Writes to `plain` what `path` means from `folder`, with a final NUL. Returns its length or a
 * negative errno. ".." stops at the root. `folder` may be `plain` itself.
 */
int path_resolve(char plain[PATH_BYTES_MAX + 1], const char *folder, size_t folder_bytes,
                 const char *path, size_t path_bytes);
