/* From a path as a program gives it to a place in the app's tree. */
#pragma once

#include "posix/descriptors.h"
#include "posix/start.h"
#include "runtime/fs/path.h"
#include "runtime/fs/tree.h"

typedef struct {
    char text[PATH_BYTES_MAX + 2]; /* whole, from the first slash, and with no dots or links */
    bool must_be_folder;           /* It was given with a slash or a dot at its end. */
    unsigned final_dots; /* 1 or 2 if its last name was given as "." or "..", and otherwise 0 */
} path_t;

/* `folder` is a descriptor or AT_FDCWD. `flags` may have AT_SYMLINK_NOFOLLOW. */
int path_at(int folder, const char *given, int flags, path_t *path);

/* Takes the tree's answer about a path, and makes -ENOENT -ENOTDIR if a file is in the way. */
int path_explain(const path_t *path, int result);

/* 0 if what should hold the path is there, and is a folder. */
int path_check_folder(const path_t *path);

/* "" if the path is `ancestor` itself, "/..." if it is below it, and otherwise NULL. */
const char *path_after(const char *path, const char *ancestor);

/*
 * For a creation that failed with -ENOENT: makes the path's folder if it is one such as /tmp, which
 * seems to exist before it does. Returns whether it has.
 */
bool path_make_usual_folder(const path_t *path);

/* The whole path of an open folder, or NULL for any other file. */
const char *folder_path(const file_t *file);
int folder_open(const path_t *path, int flags);

/* Has the open folders and the current one, which are known by their paths, keep their places. */
void folders_follow_rename(const char *from, const char *to);

/*
 * Only the layer beneath a program for Linux has links, and these; elsewhere they are NULL. The
 * first does as path_resolve, and the second gives no text for what is no link.
 */
__attribute__((weak)) int links_resolve(char plain[PATH_BYTES_MAX + 1], const char *folder,
                                        const char *path, bool follows_last);
__attribute__((weak)) texts_t link_target(const char *plain);
