/* Descriptors, and the open files of any kind that they stand for. Several may share one file. */
#pragma once

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "posix/call.h"

#define DESCRIPTORS_MAX 65536

typedef struct file file_t;

typedef struct {
    void *data;
    size_t bytes;
    int flags;            /* such as MSG_PEEK and MSG_DONTWAIT */
    uint64_t *place;      /* in a file that can seek; NULL for its own position */
    void *peer;           /* a socket's net_address_t: where a read came from, or a write goes */
    size_t message_bytes; /* A read of a message sets it, even if `bytes` is less. */
} transfer_t;

/* Any function may be left out. */
typedef struct {
    mode_t type;    /* for fstat */
    bool announces; /* It calls file_announce whenever it may have become ready to be read. */
    /* These return a count, or -EAGAIN to be tried again after an event. */
    ssize_t (*read)(file_t *file, transfer_t *transfer);
    ssize_t (*write)(file_t *file, transfer_t *transfer);
    unsigned (*readiness)(file_t *file); /* POLL flags. Without it, the file never has to wait. */
    off_t (*seek)(file_t *file, off_t offset, int whence);
    int (*describe)(file_t *file, struct stat *status);
    int (*control)(file_t *file, unsigned request, void *argument); /* as ioctl */
    int (*shut_down)(file_t *file, int how);                        /* It may give -EAGAIN. */
    int (*close)(file_t *file);
} file_kind_t;

/* It must not wait, since lwIP may be running. `events` is POLLNVAL when the file closes. */
typedef struct watcher {
    struct watcher *next;
    void (*tell)(struct watcher *watcher, unsigned events);
} watcher_t;

/* The start of each kind's own structure. */
struct file {
    const file_kind_t *kind;
    unsigned references;
    int flags;                                  /* as F_GETFL gives them */
    bool keeps_messages;                        /* Each read or write is of one message. */
    uint64_t read_timeout_ns, write_timeout_ns; /* 0 for none */
    watcher_t *watchers;
};

/* A zeroed structure that starts with a file of one reference. NULL if there is no memory. */
void *file_create(const file_kind_t *kind, size_t bytes);

/* The last reference closes the file, and gives the result of that. */
int file_release(file_t *file);

/* Tells that the file may have become ready in these ways. The first also wakes who waits. */
void file_announce(file_t *file, unsigned events);
void file_tell_watchers(file_t *file, unsigned events);

unsigned file_readiness(file_t *file);

/*
 * Gives a file from file_create the lowest free number, and `flags` as open() has them. If that
 * fails, the file is released. NULL gives -ENOMEM.
 */
int descriptor_open(void *file, int flags);

/* The number that would be given next, from `lowest` up, or -EMFILE. */
int descriptor_first_free(int lowest);

/* A further number for the file, from `lowest` up. */
int descriptor_add(file_t *file, int lowest, bool closes_on_exec);

/* Moves it to a number above all that the program can have, and returns that. It closes if not. */
int descriptor_hide(int number);

/* NULL if it is not open. */
file_t *descriptor_at(int number);

/* For a call that may wait, while another thread closes the number: `HELD file_t *file = ...` */
file_t *descriptor_hold(int number);
#define HELD __attribute__((cleanup(descriptor_let_go)))

static inline void descriptor_let_go(file_t **file)
{
    if (*file != NULL && (*file)->references > 1) {
        (*file)->references--;
    } else if (*file != NULL) {
        file_release(*file);
    }
}

int descriptor_close(int number);
void descriptors_close_all(void);

/* One more than the highest number that may be given out. */
extern unsigned descriptors_limit;
