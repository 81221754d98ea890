/*
 * All of an app's mounts as one tree with a current folder, for an app that has no table of mounts
 * of its own. The calls block, need no job, and fail with a negative errno.
 *
 * A volume is mounted when a path first leads into it. Until then its queues are the app's own.
 */
#pragma once

#include "runtime/fs/path.h"
#include "runtime/fs/volume.h"

/* Where a path leads. */
typedef struct {
    char whole[PATH_BYTES_MAX + 1]; /* from the tree's root, as path.h has it */
    const char *inner;              /* the end of that, from the volume's root */
    volume_t *volume;
} tree_place_t;

/* Mounts a further volume. One that the system file mounts at the same place hides it. */
int tree_attach(const char *path, volume_t *volume);

int tree_locate(const char *path, tree_place_t *place);

/* Makes `run` a job of the volume that the path leads to. */
int tree_call(const char *path, ssize_t (*run)(const tree_place_t *, void *), void *argument);

int tree_open(const char *path, unsigned flags, handle_t **handle);
int tree_stat(const char *path, file_info_t *info, bool *read_only);
int tree_list(const char *path, listing_t *listing);
int tree_make_folder(const char *path);
int tree_remove(const char *path, bool is_folder);
int tree_rename(const char *from, const char *to);
int tree_sync(void);

int tree_change_folder(const char *path);
const char *tree_current_folder(void);
