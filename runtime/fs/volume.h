/*
 * A mounted file system, whatever its kind. All here must be called within a job of its worker,
 * unless it says otherwise. Paths are as path.h has them. Failure is a negative errno.
 *
 * All handles of one file share one node, which the file system opens once. So they see each
 * other's writes, and a file can be renamed or removed while open, which FatFs alone cannot bear.
 */
#pragma once

#include <errno.h>

#include "runtime/fs/worker.h"

enum {
    OPEN_READ = 1,
    OPEN_WRITE = 2,
    OPEN_CREATE = 4,
    OPEN_TRUNCATE = 8,
    OPEN_EXCLUSIVE = 16,
    OPEN_APPEND = 32,
};

typedef struct {
    bool is_folder;
    uint64_t bytes;
    int64_t modified_s;
} file_info_t;

typedef struct {
    uint64_t block_bytes, blocks, free_blocks;
} space_t;

typedef struct listed {
    struct listed *next;
    file_info_t info;
    char name[];
} listed_t;

typedef struct {
    listed_t *first, *last;
} listing_t;

typedef struct node {
    struct node *next;
    char *path; /* NULL once the file has been removed, or its volume unmounted */
    void *open; /* the file system's own; NULL if it must open the file again first */
    uint64_t bytes;
    int64_t changed_s; /* by its present writers, or 0. The file system learns it at a sync. */
    unsigned handles, writers;
    unsigned version; /* changes with the contents */
    unsigned losses;  /* how often unflushed writes were dropped behind a writer's back */
    int unreported;   /* a failure that no writer has seen, for the next flush or close */
} node_t;

typedef struct volume volume_t;

/* A file system that is only ever read leaves out what would change it. */
typedef struct {
    const char *name;
    size_t buffer_bytes; /* how much a small read should fetch */
    int (*open)(volume_t *volume, node_t *node, unsigned flags); /* sets `open` and `bytes` */
    int (*close)(volume_t *volume, node_t *node);
    ssize_t (*read)(volume_t *volume, node_t *node, uint64_t place, void *data, size_t bytes);
    ssize_t (*write)(volume_t *volume, node_t *node, uint64_t place, const void *data,
                     size_t bytes);
    int (*sync)(volume_t *volume, node_t *node);
    /* As `open` for writing, and drops all after the first `bytes`. */
    int (*open_shortened)(volume_t *volume, node_t *node, uint64_t bytes);
    /* As `close`, but drops all since the last sync. Only where nothing is written in place. */
    void (*discard)(volume_t *volume, node_t *node);
    int (*stat)(volume_t *volume, const char *path, file_info_t *info);
    int (*list)(volume_t *volume, const char *path, listing_t *listing);
    int (*make_folder)(volume_t *volume, const char *path);
    int (*remove)(volume_t *volume, const char *path, bool is_folder);
    int (*rename)(volume_t *volume, const char *from, const char *to);
    int (*space)(volume_t *volume, space_t *space);
    int (*unmount)(volume_t *volume);
    /* What is left of `path` after `prefix`, or NULL. Only where names ignore case. */
    const char *(*after_prefix)(const char *path, const char *prefix);
} volume_kind_t;

/* The start of each kind's own structure, which is from malloc. */
struct volume {
    const volume_kind_t *kind;
    worker_t *worker;
    node_t *nodes;
    const char *problem; /* A call that fails may point this at a lasting text, for the error. */
    bool read_only;
    bool owns_worker;
    bool unmounted;
    bool released;
};

typedef struct {
    volume_t *volume;
    node_t *node;
    unsigned flags;
    unsigned losses; /* the node's, when this was opened */
    uint64_t position;
    struct {
        uint8_t *data;
        uint64_t place;
        size_t bytes;
        unsigned version;
    } buffer;
} handle_t;

int volume_open(volume_t *volume, const char *path, unsigned flags, handle_t **handle);
int volume_stat(volume_t *volume, const char *path, file_info_t *info);
int volume_list(volume_t *volume, const char *path, listing_t *listing);
int volume_make_folder(volume_t *volume, const char *path);
int volume_remove(volume_t *volume, const char *path, bool is_folder);
int volume_rename(volume_t *volume, const char *from, const char *to);
int volume_sync(volume_t *volume);
node_t *volume_open_node(const volume_t *volume, const char *path); /* NULL if it is not open */

/* Files that are still open are written out, and then fail with ESTALE. */
int volume_unmount(volume_t *volume);

/* Unmounts it if need be, and frees it once its last handle is closed. */
int volume_release(volume_t *volume);

/*
 * A read is short only at the end of the file, and a write never is. Both move `*place`, which is
 * the handle's position only for a caller that blocks: others may seek while the job waits.
 */
ssize_t handle_read(handle_t *handle, uint64_t *place, void *data, size_t bytes);
ssize_t handle_write(handle_t *handle, uint64_t *place, const void *data, size_t bytes);
int handle_resize(handle_t *handle, uint64_t bytes); /* Growth is by zeros. */
int handle_sync(handle_t *handle);
void handle_discard(handle_t *handle); /* after a failed change, if the kind has `discard` */
int handle_close(handle_t *handle);    /* frees it, even on failure */

/* Reads only what is already buffered. It needs no job. */
size_t handle_read_buffered(handle_t *handle, uint64_t *place, void *data, size_t bytes);

/* As lseek, for a file of `end` bytes. It needs no job. */
int64_t position_seek(uint64_t *position, uint64_t end, int64_t offset, int whence);

int listing_add(listing_t *listing, const char *name, size_t name_bytes, file_info_t info);
void listing_free(listing_t *listing); /* needs no job */
