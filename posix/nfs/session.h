/*
 * The connection to an NFS server, made when it is first needed and again whenever it fails.
 * A call is repeated until the time-out, and the file that it is for is opened again on the way.
 */
#pragma once

#include <sys/time.h>

#include <nfsc/libnfs.h>

#include "runtime/fs/volume.h"

typedef struct {
    struct nfs_context *context; /* NULL while there is no connection */
    char *url;
    int version; /* 0 until the URL or a server has settled it */
    uint64_t timeout_ns;
    uint64_t last_answer_ns;
    unsigned generation; /* of the connection, and so of its file handles */
    struct call *call;
} session_t;

typedef struct {
    struct nfsfh *handle;
    unsigned generation;
    int flags;     /* O_RDONLY and the like */
    bool was_open; /* and so must be the same file when it is opened again */
    uint64_t inode;
    uint64_t bytes; /* when it was opened */
} remote_file_t;

typedef enum {
    CALL_NOTHING, /* but see that the file is open */
    CALL_MOUNT,
    CALL_OPEN,
    CALL_CLOSE,
    CALL_READ,
    CALL_WRITE,
    CALL_TRUNCATE, /* at `place` */
    CALL_STAT_FILE,
    CALL_STAT,
    CALL_LIST,
    CALL_MAKE_FOLDER,
    CALL_REMOVE,
    CALL_REMOVE_FOLDER,
    CALL_RENAME,
    CALL_SPACE,
} call_kind_t;

typedef struct call {
    call_kind_t kind;
    const char *path;
    const char *other;   /* the new name, or the server's */
    remote_file_t *file; /* for a call on an open file, which is at `path` */
    uint64_t place;
    void *data; /* to read or write; for other calls, where the answer goes */
    size_t bytes;
    int flags; /* to open with */
    bool answered;
    int status;
} call_t;

/* Within a job. Returns a count or a negative errno of ours. */
int session_call(session_t *session, call_t call);

void session_close_file(session_t *session, remote_file_t *file);
void session_end(session_t *session);
