/* What every socket has, whether it is of the network or one of a local pair. */
#pragma once

#include <sys/socket.h>

#include "posix/descriptors.h"
#include "runtime/net/socket.h"

#define SOCKET_FLAGS (SOCK_NONBLOCK | SOCK_CLOEXEC)
#define SOCKET_KEPT_OPTIONS_MAX 24

typedef struct {
    file_t file;
    int family, type;
    net_socket_t *net; /* NULL for a local one */
    net_watcher_t watcher;
    void *tls;
    bool is_connecting; /* and connect() has not yet said how that ended */
    bool has_stopped_reading, has_stopped_writing;
    uint32_t announced_sequence; /* how far a stream had been received at its last news */
    uint32_t given_options;      /* a bit for each of `kept_options` that has been set */
    int32_t kept_options[SOCKET_KEPT_OPTIONS_MAX];
} socket_t;

static inline void socket_init(socket_t *socket, int family, int type)
{
    socket->family = family;
    socket->type = type;
    socket->file.keeps_messages = type != SOCK_STREAM;
}

/* 0 if the file, which may be NULL, is a socket. */
static inline int socket_check(const file_t *file)
{
    return file == NULL ? -EBADF : S_ISSOCK(file->kind->type) ? 0 : -ENOTSOCK;
}

/* That of TCP and UDP. */
extern const file_kind_t internet_kind;

int address_read(const socket_t *socket, const void *given, socklen_t bytes,
                 net_address_t *address);

/* Does nothing if `copy` is NULL. A local socket has no address, and takes none. */
int address_write(const socket_t *socket, const net_address_t *address, void *copy,
                  socklen_t *bytes);
