/* Pipes, and pairs of local sockets, which are a pipe each way. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "posix/sockets/socket.h"

#define CONDUIT_BYTES ((size_t)64 * 1024)

/* A message lies in it after its length. Either end is NULL once it has closed or shut down. */
typedef struct {
    uint8_t *data; /* from the first write on */
    size_t start, bytes;
    file_t *reader, *writer;
    unsigned holders;
} conduit_t;

typedef struct {
    socket_t socket; /* A pipe uses only its file. */
    conduit_t *in, *out;
} end_t;

static void put(conduit_t *conduit, const void *data, size_t bytes)
{
    size_t end = (conduit->start + conduit->bytes) % CONDUIT_BYTES;
    size_t before_wrap = MIN(bytes, CONDUIT_BYTES - end);
    memcpy(conduit->data + end, data, before_wrap);
    memcpy(conduit->data, (const uint8_t *)data + before_wrap, bytes - before_wrap);
    conduit->bytes += bytes;
}

static void get(const conduit_t *conduit, size_t skip, void *data, size_t bytes)
{
    size_t start = (conduit->start + skip) % CONDUIT_BYTES;
    size_t before_wrap = MIN(bytes, CONDUIT_BYTES - start);
    memcpy(data, conduit->data + start, before_wrap);
    memcpy((uint8_t *)data + before_wrap, conduit->data, bytes - before_wrap);
}

static size_t header_bytes(const file_t *file)
{
    return file->keeps_messages ? sizeof(size_t) : 0;
}

static size_t readable_bytes(const end_t *end)
{
    size_t bytes = end->in != NULL ? end->in->bytes : 0;
    if (bytes > 0 && end->socket.file.keeps_messages) {
        get(end->in, 0, &bytes, sizeof(bytes));
    }
    return bytes;
}

/* A datagram's reader does not learn that its peer has gone. */
static bool is_at_end(const end_t *end)
{
    return end->in->reader == NULL || (end->in->writer == NULL && end->socket.type != SOCK_DGRAM);
}

static ssize_t read_end(file_t *file, transfer_t *transfer)
{
    conduit_t *conduit = ((end_t *)file)->in;
    if (transfer->bytes == 0 && !file->keeps_messages) {
        return 0;
    }
    if (conduit->bytes == 0) {
        return is_at_end((end_t *)file) ? 0 : -EAGAIN;
    }
    transfer->message_bytes = readable_bytes((end_t *)file);
    size_t count = MIN(transfer->bytes, transfer->message_bytes);
    get(conduit, header_bytes(file), transfer->data, count);
    if (!(transfer->flags & MSG_PEEK)) {
        size_t taken = file->keeps_messages ? header_bytes(file) + transfer->message_bytes : count;
        conduit->start = (conduit->start + taken) % CONDUIT_BYTES;
        conduit->bytes -= taken;
        if (conduit->writer != NULL && CONDUIT_BYTES - conduit->bytes >= PIPE_BUF) {
            file_announce(conduit->writer, POLLOUT);
        }
    }
    return (ssize_t)count;
}

static ssize_t write_end(file_t *file, transfer_t *transfer)
{
    conduit_t *conduit = ((end_t *)file)->out;
    if (transfer->bytes == 0 && !file->keeps_messages) {
        return 0;
    }
    if (conduit->reader == NULL || conduit->writer == NULL) {
        bool is_refused = ((end_t *)file)->socket.type == SOCK_DGRAM && conduit->writer != NULL;
        return is_refused ? -ECONNREFUSED : -EPIPE;
    }
    bool is_whole = file->keeps_messages || transfer->bytes <= PIPE_BUF;
    size_t needed = header_bytes(file) + (is_whole ? transfer->bytes : 1);
    size_t room = CONDUIT_BYTES - conduit->bytes;
    if (needed > room) {
        return needed > CONDUIT_BYTES ? -EMSGSIZE : -EAGAIN;
    }
    if (conduit->data == NULL && (conduit->data = malloc(CONDUIT_BYTES)) == NULL) {
        return -ENOMEM;
    }
    size_t count = MIN(transfer->bytes, room);
    put(conduit, &count, header_bytes(file));
    put(conduit, transfer->data, count);
    file_announce(conduit->reader, POLLIN);
    return (ssize_t)count;
}

static unsigned room_to_write(const conduit_t *conduit)
{
    return CONDUIT_BYTES - conduit->bytes >= PIPE_BUF ? POLLOUT : 0;
}

static unsigned pipe_readiness(file_t *file)
{
    const end_t *end = (end_t *)file;
    if (end->out != NULL) {
        return room_to_write(end->out) | (end->out->reader == NULL ? POLLERR : 0);
    }
    return (end->in->bytes > 0 ? POLLIN : 0) | (end->in->writer == NULL ? POLLHUP : 0);
}

static unsigned pair_readiness(file_t *file)
{
    const end_t *end = (end_t *)file;
    bool cannot_write = end->out->reader == NULL || end->out->writer == NULL;
    unsigned ready = (end->in->bytes > 0 ? POLLIN : 0) | (cannot_write ? POLLOUT : 0);
    if (is_at_end(end)) {
        ready |= POLLIN | POLLRDHUP | (cannot_write ? POLLHUP : 0);
    }
    return ready | room_to_write(end->out);
}

static int control(file_t *file, unsigned request, void *argument)
{
    if (request == FIONREAD) {
        const end_t *end = (end_t *)file;
        *(int *)argument = (int)(end->in != NULL ? readable_bytes(end) : end->out->bytes);
        return 0;
    }
    return request == F_GETPIPE_SZ && S_ISFIFO(file->kind->type) ? (int)CONDUIT_BYTES : -ENOTTY;
}

static void leave(conduit_t *conduit, const file_t *file)
{
    file_t *ends[] = {conduit->reader, conduit->writer};
    conduit->reader = conduit->reader == file ? NULL : conduit->reader;
    conduit->writer = conduit->writer == file ? NULL : conduit->writer;
    for (size_t index = 0; index < ARRAY_SIZE(ends); index++) {
        if (ends[index] != NULL) {
            file_announce(ends[index], POLLIN | POLLOUT | POLLRDHUP | POLLHUP | POLLERR);
        }
    }
}

static int shut_down(file_t *file, int how)
{
    if (how != SHUT_WR) {
        leave(((end_t *)file)->in, file);
    }
    if (how != SHUT_RD) {
        leave(((end_t *)file)->out, file);
    }
    return 0;
}

static void let_go(conduit_t *conduit, const file_t *file)
{
    if (conduit != NULL) {
        leave(conduit, file);
        if (--conduit->holders == 0) {
            free(conduit->data);
            free(conduit);
        }
    }
}

static int close_end(file_t *file)
{
    let_go(((end_t *)file)->in, file);
    let_go(((end_t *)file)->out, file);
    return 0;
}

static const file_kind_t pipe_kind = {
    .type = S_IFIFO,
    .announces = true,
    .read = read_end,
    .write = write_end,
    .readiness = pipe_readiness,
    .control = control,
    .close = close_end,
};
static const file_kind_t pair_kind = {
    .type = S_IFSOCK,
    .announces = true,
    .read = read_end,
    .write = write_end,
    .readiness = pair_readiness,
    .control = control,
    .shut_down = shut_down,
    .close = close_end,
};

static bool join(end_t *writer, end_t *reader)
{
    conduit_t *conduit = writer != NULL && reader != NULL ? malloc(sizeof(conduit_t)) : NULL;
    if (conduit != NULL) {
        *conduit =
            (conduit_t){.reader = (file_t *)reader, .writer = (file_t *)writer, .holders = 2};
        writer->out = reader->in = conduit;
    }
    return conduit != NULL;
}

/* `type` is a socket's, or 0 for a pipe. */
static long open_ends(int numbers[2], int type, int flags)
{
    end_t *ends[2];
    for (int index = 0; index < 2; index++) {
        ends[index] = file_create(type != 0 ? &pair_kind : &pipe_kind, sizeof(end_t));
        if (ends[index] != NULL && type != 0) {
            socket_init(&ends[index]->socket, AF_UNIX, type);
        }
    }
    bool is_joined = join(ends[1], ends[0]) && (type == 0 || join(ends[0], ends[1]));
    int first = descriptor_open(ends[0], flags | (type != 0 ? O_RDWR : O_RDONLY));
    int second = descriptor_open(ends[1], flags | (type != 0 ? O_RDWR : O_WRONLY));
    if (!is_joined || first < 0 || second < 0) {
        descriptor_close(first);
        descriptor_close(second);
        return is_joined ? MIN(first, second) : -ENOMEM;
    }
    numbers[0] = first;
    numbers[1] = second;
    return 0;
}

static long sys_pipe2(int numbers[2], int flags)
{
    return flags & ~(O_NONBLOCK | O_CLOEXEC) ? -EINVAL : open_ends(numbers, 0, flags);
}
SYSTEM_CALL(pipe2, sys_pipe2, 2)

static long sys_socketpair(int family, int type_and_flags, int protocol, int numbers[2])
{
    int type = type_and_flags & ~SOCKET_FLAGS;
    if (type != SOCK_STREAM && type != SOCK_DGRAM && type != SOCK_SEQPACKET) {
        return -EINVAL;
    }
    if (family != AF_UNIX) {
        return family == AF_INET || family == AF_INET6 ? -EOPNOTSUPP : -EAFNOSUPPORT;
    }
    return protocol != 0 ? -EPROTONOSUPPORT : open_ends(numbers, type, type_and_flags ^ type);
}
SYSTEM_CALL(socketpair, sys_socketpair, 4)
