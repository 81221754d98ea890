#include "posix/transfers.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "posix/signals.h"

/* No datagram or channel's message is longer. */
#define MESSAGE_BYTES_MAX ((size_t)1024 * 1024)

int file_wait(const file_t *file, patience_t *patience)
{
    if ((file->flags & O_NONBLOCK) || (patience->flags & MSG_DONTWAIT)) {
        return -EAGAIN;
    }
    if (patience->timeout_ns == 0) {
        return thread_await_event(TIME_NEVER);
    }
    if (patience->deadline_ns == 0) {
        patience->deadline_ns = timer_add_ns(timer_now_ns(), patience->timeout_ns);
    }
    int result = thread_await_event(patience->deadline_ns);
    return result == -ETIMEDOUT ? -EAGAIN : result == -ERESTART ? -EINTR : result;
}

static int check_access(const file_t *file, const transfer_t *transfer, int barred_mode)
{
    if (file != NULL && transfer->place != NULL && file->kind->seek == NULL) {
        return -ESPIPE;
    }
    if (file == NULL || (file->flags & O_PATH) || (file->flags & O_ACCMODE) == barred_mode) {
        return -EBADF;
    }
    return (barred_mode == O_WRONLY ? file->kind->read : file->kind->write) == NULL ? -EINVAL : 0;
}

static void advance(transfer_t *transfer, size_t bytes)
{
    transfer->data = (uint8_t *)transfer->data + bytes;
    transfer->bytes -= bytes;
}

/* A peek takes nothing, so each try starts afresh. */
static ssize_t peek_at_all(file_t *file, transfer_t *transfer, patience_t *patience)
{
    for (;;) {
        ssize_t count = file->kind->read(file, transfer);
        bool is_short = count > 0 && (size_t)count < transfer->bytes;
        if (count != -EAGAIN && (!is_short || (file_readiness(file) & POLLRDHUP))) {
            return count;
        }
        int result = file_wait(file, patience);
        if (result < 0) {
            return count > 0 ? count : result;
        }
    }
}

ssize_t file_read(file_t *file, transfer_t *transfer)
{
    ssize_t result = check_access(file, transfer, O_WRONLY);
    if (result < 0) {
        return result;
    }
    bool wants_all = (transfer->flags & MSG_WAITALL) && !file->keeps_messages;
    patience_t patience = {transfer->flags, file->read_timeout_ns, 0};
    if (wants_all && (transfer->flags & MSG_PEEK)) {
        return peek_at_all(file, transfer, &patience);
    }
    for (ssize_t done = 0;;) {
        result = file->kind->read(file, transfer);
        if (result == -EAGAIN && (result = file_wait(file, &patience)) == 0) {
            continue;
        }
        if (result <= 0) {
            return done > 0 ? done : result;
        }
        done += result;
        if (!wants_all || (size_t)result == transfer->bytes) {
            return done;
        }
        advance(transfer, result);
    }
}

ssize_t file_write(file_t *file, transfer_t *transfer)
{
    ssize_t result = check_access(file, transfer, O_RDONLY);
    if (result < 0) {
        return result;
    }
    patience_t patience = {transfer->flags, file->write_timeout_ns, 0};
    for (ssize_t done = 0;;) {
        result = file->kind->write(file, transfer);
        if (result == -EAGAIN) {
            file_tell_watchers(file, POLLOUT); /* An epoll must now look out for room. */
            if ((result = file_wait(file, &patience)) == 0) {
                continue;
            }
        }
        if (result == -EPIPE && !(transfer->flags & MSG_NOSIGNAL)) {
            signal_send(thread_running, SIGPIPE, SI_USER, (union sigval){0});
        }
        if (result <= 0) {
            return done > 0 ? done : result;
        }
        done += result;
        if ((size_t)result == transfer->bytes) {
            return done;
        }
        advance(transfer, result);
    }
}

static ssize_t total_bytes(const struct iovec *pieces, long count)
{
    ssize_t total = count < 0 || count > IOV_MAX ? -EINVAL : 0;
    for (long index = 0; index < count && total >= 0; index++) {
        if (__builtin_add_overflow(total, pieces[index].iov_len, &total)) {
            return -EINVAL;
        }
    }
    return total;
}

static void copy_pieces(const struct iovec *pieces, uint8_t *whole, size_t bytes, bool gathers)
{
    for (size_t done = 0; done < bytes; pieces++) {
        size_t count = MIN(pieces->iov_len, bytes - done);
        if (count > 0) {
            memcpy(gathers ? whole + done : pieces->iov_base,
                   gathers ? pieces->iov_base : whole + done, count);
        }
        done += count;
    }
}

/* For what must not be split: a message, or a write that a pipe takes at one go. */
static ssize_t move_whole(file_t *file, const struct iovec *pieces, size_t bytes,
                          transfer_t *transfer, bool writes)
{
    if (writes && bytes > MESSAGE_BYTES_MAX) {
        return -EMSGSIZE;
    }
    bytes = MIN(bytes, MESSAGE_BYTES_MAX);
    uint8_t *whole = malloc(bytes + 1);
    if (whole == NULL) {
        return -ENOMEM;
    }
    transfer->data = whole;
    transfer->bytes = bytes;
    copy_pieces(pieces, whole, writes ? bytes : 0, true);
    ssize_t result = writes ? file_write(file, transfer) : file_read(file, transfer);
    copy_pieces(pieces, whole, writes ? 0 : MAX(result, 0), false);
    transfer->data = NULL;
    free(whole);
    return result;
}

static ssize_t move_pieces(file_t *file, const struct iovec *pieces, long count,
                           transfer_t *transfer, bool writes)
{
    ssize_t total = check_access(file, transfer, writes ? O_RDONLY : O_WRONLY);
    if (total < 0 || (total = total_bytes(pieces, count)) < 0) {
        return total;
    }
    bool is_atomic = writes && S_ISFIFO(file->kind->type) && total <= PIPE_BUF;
    if (total == 0 || (count > 1 && (file->keeps_messages || is_atomic))) {
        return move_whole(file, pieces, total, transfer, writes);
    }
    ssize_t done = 0;
    for (const struct iovec *piece = pieces; piece < pieces + count; piece++) {
        if (piece->iov_len == 0) {
            continue;
        }
        transfer->data = piece->iov_base;
        transfer->bytes = piece->iov_len;
        ssize_t result = writes ? file_write(file, transfer) : file_read(file, transfer);
        done += MAX(result, 0);
        if (result < (ssize_t)piece->iov_len) {
            return done > 0 ? done : result;
        }
        if (!writes && !(transfer->flags & MSG_WAITALL)) {
            transfer->flags |= MSG_DONTWAIT;
        }
    }
    return done;
}

/* The usual case, as with every recv() and send(). */
static bool take_lone_piece(const struct iovec *pieces, long count, transfer_t *transfer)
{
    if (count != 1 || pieces == NULL || (ssize_t)pieces->iov_len <= 0) {
        return false;
    }
    transfer->data = pieces->iov_base;
    transfer->bytes = pieces->iov_len;
    return true;
}

ssize_t file_read_pieces(file_t *file, const struct iovec *pieces, long count, transfer_t *transfer)
{
    if (take_lone_piece(pieces, count, transfer)) {
        return file_read(file, transfer);
    }
    if (file != NULL && count > 1 && (transfer->flags & MSG_PEEK)) { /* Each would see the start. */
        ssize_t total = total_bytes(pieces, count);
        return total < 0 ? total : move_whole(file, pieces, total, transfer, false);
    }
    return move_pieces(file, pieces, count, transfer, false);
}

ssize_t file_write_pieces(file_t *file, const struct iovec *pieces, long count,
                          transfer_t *transfer)
{
    return take_lone_piece(pieces, count, transfer)
               ? file_write(file, transfer)
               : move_pieces(file, pieces, count, transfer, true);
}

static long sys_read(int number, void *data, size_t bytes)
{
    HELD file_t *file = descriptor_hold(number);
    return file_read(file, &(transfer_t){.data = data, .bytes = bytes});
}
SYSTEM_CALL(read, sys_read, 3)

static long sys_write(int number, void *data, size_t bytes)
{
    HELD file_t *file = descriptor_hold(number);
    return file_write(file, &(transfer_t){.data = data, .bytes = bytes});
}
SYSTEM_CALL(write, sys_write, 3)

static long sys_readv(int number, const struct iovec *pieces, int count)
{
    HELD file_t *file = descriptor_hold(number);
    return file_read_pieces(file, pieces, count, &(transfer_t){0});
}
SYSTEM_CALL(readv, sys_readv, 3)

static long sys_writev(int number, const struct iovec *pieces, int count)
{
    HELD file_t *file = descriptor_hold(number);
    return file_write_pieces(file, pieces, count, &(transfer_t){0});
}
SYSTEM_CALL(writev, sys_writev, 3)

static long sys_preadv(int number, const struct iovec *pieces, int count, off_t offset)
{
    HELD file_t *file = descriptor_hold(number);
    uint64_t place = offset;
    return offset < 0 ? -EINVAL
                      : file_read_pieces(file, pieces, count, &(transfer_t){.place = &place});
}
SYSTEM_CALL(preadv, sys_preadv, 4)

static long sys_pwritev(int number, const struct iovec *pieces, int count, off_t offset)
{
    HELD file_t *file = descriptor_hold(number);
    uint64_t place = offset;
    return offset < 0 ? -EINVAL
                      : file_write_pieces(file, pieces, count, &(transfer_t){.place = &place});
}
SYSTEM_CALL(pwritev, sys_pwritev, 4)

static long sys_pread64(int number, void *data, size_t bytes, off_t offset)
{
    return sys_preadv(number, &(struct iovec){data, bytes}, 1, offset);
}
SYSTEM_CALL(pread64, sys_pread64, 4)

static long sys_pwrite64(int number, void *data, size_t bytes, off_t offset)
{
    return sys_pwritev(number, &(struct iovec){data, bytes}, 1, offset);
}
SYSTEM_CALL(pwrite64, sys_pwrite64, 4)

static long sys_lseek(int number, off_t offset, int whence)
{
    HELD file_t *file = descriptor_hold(number);
    if (file == NULL || (file->flags & O_PATH)) {
        return -EBADF;
    }
    return file->kind->seek == NULL ? -ESPIPE : file->kind->seek(file, offset, whence);
}
SYSTEM_CALL(lseek, sys_lseek, 3)
