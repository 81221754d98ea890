/* The table of descriptors. Inside the POSIX layer, a failure is a negative errno. */
#pragma once

#define POSIX_IMPLEMENTATION
#include "posix/include/posix.h"

#include <errno.h>
#include <sys/stat.h>

#include "runtime/app.h"
#include "runtime/net/socket.h"

/* Each kind has its own numbers, after the console's three. */
#define FIRST_SOCKET 3
#define FIRST_CHANNEL (FIRST_SOCKET + NET_SOCKETS_MAX)
#define FIRST_FILE (FIRST_CHANNEL + APP_CHANNELS_MAX)
#define FILES_MAX 64
#define JOURNAL_NEWS (FIRST_FILE + FILES_MAX)

/* For a call that an app may define for itself. The layer's own code must not depend on it. */
#define REPLACEABLE __attribute__((weak))

typedef struct {
    void *data;
    size_t bytes;
    int flags;           /* MSG_PEEK, MSG_DONTWAIT */
    net_address_t *peer; /* for a socket: where a read came from, or a write goes. May be NULL. */
} transfer_t;

typedef struct descriptor descriptor_t;

typedef struct {
    mode_t type; /* for fstat */
    /* These return a count, or -EAGAIN to be tried again after an event. */
    ssize_t (*read)(descriptor_t *descriptor, const transfer_t *transfer);
    ssize_t (*write)(descriptor_t *descriptor, const transfer_t *transfer);
    unsigned (*readiness)(descriptor_t *descriptor); /* POLL flags */
    /* These may be left out. */
    int (*close)(descriptor_t *descriptor);
    off_t (*seek)(descriptor_t *descriptor, off_t offset, int whence);
    /* Before shutdown() ends the socket's sending. It may give -EAGAIN. */
    int (*finish)(descriptor_t *descriptor);
} descriptor_kind_t;

struct descriptor {
    const descriptor_kind_t *kind; /* NULL if it is not open */
    void *object;                  /* the kind's own */
    net_socket_t *socket;          /* for the socket calls, if they apply */
    int flags;                     /* as F_GETFL gives them */
};

/* NULL unless the app has opened it. */
descriptor_t *descriptor_at(int number);

/* The same, but 0, 1 and 2 are the console unless freopen has put a file there. */
descriptor_t *descriptor_or_console(int number);

/* Returns the number. A descriptor with no kind frees it, and closes nothing. */
int descriptor_set(int number, descriptor_t descriptor);

/* These wait if they may. As on Linux, a write that may wait returns only when all is sent. */
ssize_t descriptor_read(descriptor_t *descriptor, const transfer_t *transfer);
ssize_t descriptor_write(descriptor_t *descriptor, transfer_t transfer);

off_t descriptor_seek(descriptor_t *descriptor, off_t offset, int whence);

/* Whether to try again: if the result is -EAGAIN and the caller may block, after an event. */
bool descriptor_waits(const descriptor_t *descriptor, ssize_t result, int flags);

void descriptors_close_all(void);

/* Turns a failure into -1 and errno. */
ssize_t with_errno(ssize_t result);

extern const descriptor_kind_t console_kind;
