/*
 * SQLite's operating system, over runtime/fs. Each call blocks on the worker of its volume. Only
 * the programs that use SQLite compile this folder.
 */
#pragma once

#include <time.h>

#include "runtime/fs/path.h"
#include "runtime/fs/volume.h"

#define VFS_PATH_BYTES (PATH_BYTES_MAX + 2) /* with the first slash and the NUL */

/* What only the program knows. It must define each of these, and each must return. */

/* Writes the path, from the root, of the database that a user has so named. */
bool vfs_host_full_path(const char *name, char path[VFS_PATH_BYTES]);

/* The volume that holds a full path, or NULL. `*inner` becomes the rest of the path. */
volume_t *vfs_host_volume(const char *path, const char **inner);

/* The folder for temporary files, or NULL. */
const char *vfs_host_temporary_folder(void);

/* Waits for another connection's lock. It may return early. */
void vfs_host_sleep(uint64_t deadline_ns);

bool vfs_host_local_time(time_t seconds, struct tm *fields);

/* Closes the files of connections that will never be used again. Their journals stay. */
void vfs_close_all(void);
