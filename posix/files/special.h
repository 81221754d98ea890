/*
 * What programs expect in /dev, /etc, /proc and /tmp. Apart from the devices, each gives way to a
 * real file or folder with its path. Paths are whole, as path_t has them.
 */
#pragma once

#include "posix/files/paths.h"

/* Its type and rights, or 0 if the path is none of them. */
mode_t special_mode(const char *path);

static inline bool special_is_folder(const char *path)
{
    return S_ISDIR(special_mode(path));
}

bool special_is_device(const char *path);

/* Linux's own for /dev/null and its like, and otherwise 0. */
dev_t special_device_number(const char *path);

/* For one that is no folder. Returns a descriptor. */
int special_open(const char *path, int flags);

int special_list(const char *folder, listing_t *listing);

#define SPECIAL_TEXT_BYTES_MAX 512

/* A file whose text is made when it is opened. The list ends with one that has no path. */
typedef struct {
    const char *path;
    const char *fixed_text;
    void (*write)(char text[SPECIAL_TEXT_BYTES_MAX]); /* if it has none */
} special_text_t;

extern const special_text_t special_texts[];
