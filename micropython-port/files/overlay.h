/*
 * Lets a relative path be written while the current folder is in /rom. What is written goes to a
 * folder of its own on a writable file system, and stands in front of the app's file of that name.
 * Only relative paths lead there, and imports never use them to get there.
 */
#pragma once

#include "py/obj.h"

/* The dot keeps it from being served by a site, or named in an import. */
#define OVERLAY_FOLDER ".app-files"

typedef enum {
    OVERLAY_READ,    /* "r", stat */
    OVERLAY_REPLACE, /* "w", and the new name in a rename */
    OVERLAY_CREATE,  /* "x", mkdir */
    OVERLAY_APPEND,  /* "a" */
    OVERLAY_UPDATE,  /* "r+" */
    OVERLAY_REMOVE,  /* remove, rmdir, and the old name in a rename */
} overlay_use_t;

/* The mount point of the file system that has the overlay, or NULL if there is none. */
const char *overlay_writable_root(void);

/* In all of these, a path is a str or bytes. */
bool overlay_applies(mp_obj_t path);
overlay_use_t overlay_use_of_mode(const char *mode);

/* The path to give to the file system. It makes the folders and the copy that the use needs. */
mp_obj_t overlay_place(mp_obj_t path, overlay_use_t use);

/* As os.ilistdir and os.statvfs, for a path to which the overlay applies. */
mp_obj_t overlay_list(mp_obj_t path);
mp_obj_t overlay_space(mp_obj_t path);

/* `plain` is relative to /rom, with no slash at either end. */
bool overlay_has_folder(const char *plain);

/* Call it before anything is made or renamed, which might be the overlay's folder. */
void overlay_note_change(void);
