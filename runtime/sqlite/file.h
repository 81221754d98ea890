/* A file that SQLite has open. */
#pragma once

#include <sqlite3.h>

#include "runtime/fs/volume.h"

typedef struct file {
    sqlite3_file base;
    struct file *next;
    handle_t *handle; /* NULL until it is open */
    int flags;        /* SQLITE_OPEN_... */
    unsigned temporary_number;
    bool is_unsynced;
    int checkpoint_code; /* a failure at the end of a checkpoint, which SQLite has not heard of */
    /* The rest is sharing.c's. */
    int lock;
    struct wal_index *wal_index;
    unsigned shared_slots, exclusive_slots;
} file_t;

extern file_t *sqlite_files;
extern const sqlite3_io_methods sqlite_file_methods;

/* SQLite's code for a count or a negative errno. */
int sqlite_code_of(ssize_t result, int if_failed);
