/* What stat() says. No volume has modes, owners or inodes, so these are made up. */
#pragma once

#include "posix/files/paths.h"

/* Of a path within a volume. `name`, if it is not NULL, is joined on to it. */
ino_t inode_of(const char *inner, const char *name);

void status_fill(const volume_t *volume, const char *inner, const file_info_t *info,
                 struct stat *status);

int path_status(const path_t *path, struct stat *status);

/* As fstatat. */
int status_at(int folder, const char *given, struct stat *status, int flags);
