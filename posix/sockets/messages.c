/* Sending and receiving on a socket of any kind, and the end of that. */
#include "posix/sockets/socket.h"

#include "posix/transfers.h"

static long send_message(file_t *file, const struct msghdr *message, int flags)
{
    const socket_t *socket = (socket_t *)file;
    net_address_t peer;
    transfer_t transfer = {.flags = flags};
    int result = socket_check(file);
    if (result < 0 || (flags & MSG_OOB) || (socket->net == NULL && message->msg_controllen > 0)) {
        return result < 0 ? result : -EOPNOTSUPP;
    }
    if (message->msg_name != NULL && socket->net != NULL && socket->type == SOCK_DGRAM) {
        if ((result = address_read(socket, message->msg_name, message->msg_namelen, &peer)) < 0) {
            return result;
        }
        transfer.peer = &peer;
    }
    return file_write_pieces(file, message->msg_iov, message->msg_iovlen, &transfer);
}

static long receive_message(file_t *file, struct msghdr *message, int flags)
{
    const socket_t *socket = (socket_t *)file;
    net_address_t peer;
    transfer_t transfer = {.flags = flags, .peer = &peer};
    long result = socket_check(file);
    if (result < 0 || (flags & (MSG_OOB | MSG_ERRQUEUE))) {
        return result < 0 ? result : flags & MSG_OOB ? -EINVAL : -EAGAIN;
    }
    if ((result = file_read_pieces(file, message->msg_iov, message->msg_iovlen, &transfer)) < 0) {
        return result;
    }
    if (socket->net != NULL && socket->type == SOCK_DGRAM) {
        address_write(socket, &peer, message->msg_name, &message->msg_namelen);
    } else {
        message->msg_namelen = 0;
    }
    bool is_cut = file->keeps_messages && transfer.message_bytes > (size_t)result;
    message->msg_controllen = 0;
    message->msg_flags = is_cut ? MSG_TRUNC : 0;
    return is_cut && (flags & MSG_TRUNC) ? (long)transfer.message_bytes : result;
}

static long sys_sendmsg(int number, const struct msghdr *message, int flags)
{
    HELD file_t *file = descriptor_hold(number);
    return send_message(file, message, flags);
}
SYSTEM_CALL(sendmsg, sys_sendmsg, 3)

static long sys_recvmsg(int number, struct msghdr *message, int flags)
{
    HELD file_t *file = descriptor_hold(number);
    return receive_message(file, message, flags);
}
SYSTEM_CALL(recvmsg, sys_recvmsg, 3)

static long sys_sendto(int number, void *data, size_t bytes, int flags, void *peer,
                       socklen_t peer_bytes)
{
    const struct msghdr message = {peer, peer_bytes, &(struct iovec){data, bytes}, .msg_iovlen = 1};
    return sys_sendmsg(number, &message, flags);
}
SYSTEM_CALL(sendto, sys_sendto, 6)

static long sys_recvfrom(int number, void *data, size_t bytes, int flags, void *peer,
                         socklen_t *peer_bytes)
{
    bool wants_peer = peer != NULL && peer_bytes != NULL;
    struct msghdr message = {peer, wants_peer ? *peer_bytes : 0, &(struct iovec){data, bytes},
                             .msg_iovlen = 1};
    long result = sys_recvmsg(number, &message, flags);
    if (result >= 0 && wants_peer) {
        *peer_bytes = message.msg_namelen;
    }
    return result;
}
SYSTEM_CALL(recvfrom, sys_recvfrom, 6)

static long move_many(int number, struct mmsghdr *messages, unsigned count, int flags, bool sends)
{
    for (unsigned index = 0; index < count; index++) {
        struct msghdr *message = &messages[index].msg_hdr;
        long result =
            sends ? sys_sendmsg(number, message, flags) : sys_recvmsg(number, message, flags);
        if (result < 0) {
            return index > 0 ? index : result;
        }
        messages[index].msg_len = result;
        flags |= flags & MSG_WAITFORONE ? MSG_DONTWAIT : 0;
    }
    return count;
}

static long sys_sendmmsg(int number, struct mmsghdr *messages, unsigned count, int flags)
{
    return move_many(number, messages, count, flags, true);
}
SYSTEM_CALL(sendmmsg, sys_sendmmsg, 4)

static long sys_recvmmsg(int number, struct mmsghdr *messages, unsigned count, int flags)
{
    return move_many(number, messages, count, flags, false);
}
SYSTEM_CALL(recvmmsg, sys_recvmmsg, 4)

static long sys_shutdown(int number, int how)
{
    HELD file_t *file = descriptor_hold(number);
    int result = socket_check(file);
    if (result < 0 || how < SHUT_RD || how > SHUT_RDWR) {
        return result < 0 ? result : -EINVAL;
    }
    patience_t patience = {.timeout_ns = file->write_timeout_ns};
    while ((result = file->kind->shut_down(file, how)) == -EAGAIN &&
           (result = file_wait(file, &patience)) == 0) {
    }
    return result;
}
SYSTEM_CALL(shutdown, sys_shutdown, 2)
