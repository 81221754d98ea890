/* TCP and UDP sockets, over the same stack that Python's `socket` uses. */
#include "posix/sockets/socket.h"

#include <netinet/in.h>
#include <string.h>
#include <sys/ioctl.h>

#include "lwip/tcp.h"
#include "lwip/udp.h"

#include "posix/threads.h"
#include "posix/transfers.h"
#include "runtime/net/tcp.h"

static ssize_t read_socket(file_t *file, transfer_t *transfer)
{
    const socket_t *socket = (socket_t *)file;
    net_socket_t *net = socket->net;
    net_address_t unwanted;
    transfer->message_bytes = file->keeps_messages ? net_datagram_next_bytes(net) : 0;
    ssize_t result =
        net->kind->receive(net, transfer->data, transfer->bytes, transfer->flags & MSG_PEEK,
                           transfer->peer != NULL ? transfer->peer : &unwanted);
    return result == -EAGAIN && socket->has_stopped_reading ? 0 : result;
}

static ssize_t write_socket(file_t *file, transfer_t *transfer)
{
    net_socket_t *net = ((socket_t *)file)->net;
    if (((socket_t *)file)->has_stopped_writing) {
        return -EPIPE;
    }
    return net->kind->send(net, transfer->data, transfer->bytes, transfer->peer);
}

static unsigned readiness(file_t *file)
{
    const socket_t *socket = (socket_t *)file;
    net_socket_t *net = socket->net;
    bool is_stream = net->kind == &net_tcp;
    unsigned ready = net->kind->readiness(net);
    if (socket->has_stopped_reading || net->state == NET_ENDED ||
        (is_stream && net->stream.peer_finished)) {
        ready |= POLLIN | POLLRDHUP | (socket->has_stopped_writing ? POLLHUP : 0);
    }
    return ready;
}

static int control(file_t *file, unsigned request, void *argument)
{
    const net_socket_t *net = ((socket_t *)file)->net;
    bool is_stream = net->kind == &net_tcp;
    if (request != FIONREAD && request != TIOCOUTQ) {
        return -ENOTTY;
    }
    if (net->state == NET_LISTENING) {
        return -EINVAL;
    }
    if (request == FIONREAD) {
        *(int *)argument =
            (int)(is_stream ? net_tcp_unread_bytes(net) : net_datagram_next_bytes(net));
    } else {
        bool sends = is_stream && net->state == NET_CONNECTED;
        *(int *)argument = sends ? (int)(net->pcb.tcp->snd_lbb - net->pcb.tcp->lastack) : 0;
    }
    return 0;
}

static void reset_at_close(net_socket_t *net)
{
    net->options.linger = true;
    net->options.linger_s = 0;
}

/*
 * As on Linux, a peer learns by a reset that its data will never be read. While some of ours is on
 * its way, the stack's own gentler ending is kept, so that the peer does get that.
 */
static void close_net(net_socket_t *net)
{
    net->watcher = NULL;
    if (net->state == NET_LISTENING) {
        for (net_socket_t *unaccepted = net; (unaccepted = unaccepted->stream.next_unaccepted);) {
            reset_at_close(unaccepted);
        }
    } else if (net->kind == &net_tcp && net->state == NET_CONNECTED &&
               net->pcb.tcp->snd_queuelen == 0) {
        tcp_set_flags(net->pcb.tcp, TF_RXCLOSED);
        if (net->stream.first != NULL) {
            reset_at_close(net);
        }
    }
    net_socket_close(net);
}

/* lwIP cannot make a stream new again, so another takes its place, with its options and address. */
static int renew(socket_t *socket)
{
    net_socket_t *old = socket->net;
    net_address_t local = old->local;
    int result = net_socket_open(&net_tcp, &socket->net);
    if (result < 0) {
        return result;
    }
    if (old->ipv6) {
        net_socket_use_ipv6(socket->net);
    }
    socket->net->options = old->options;
    socket->net->watcher = &socket->watcher;
    net_options_apply(socket->net);
    close_net(old);
    local.ip = IP_IS_ANY_TYPE_VAL(local.ip) ? *IP6_ADDR_ANY : local.ip;
    return local.port != 0 ? net_tcp.bind(socket->net, &local) : 0;
}

static int shut_down(file_t *file, int how)
{
    socket_t *socket = (socket_t *)file;
    net_socket_t *net = socket->net;
    int result = 0;
    if (net->state == NET_LISTENING) {
        result = how != SHUT_WR ? renew(socket) : 0;
    } else if (net->state == NET_CONNECTED) {
        socket->has_stopped_reading |= how != SHUT_WR;
        socket->has_stopped_writing |= how != SHUT_RD;
        result = how != SHUT_RD && net->kind == &net_tcp ? net_tcp_finish(net) : 0;
    } else {
        return -ENOTCONN;
    }
    file_announce(file, POLLIN | POLLOUT | POLLRDHUP | POLLHUP);
    return result;
}

static int close_socket(file_t *file)
{
    close_net(((socket_t *)file)->net);
    return 0;
}

const file_kind_t internet_kind = {
    .type = S_IFSOCK,
    .announces = true,
    .read = read_socket,
    .write = write_socket,
    .readiness = readiness,
    .control = control,
    .shut_down = shut_down,
    .close = close_socket,
};

static void pass_on_news(net_watcher_t *watcher)
{
    socket_t *socket = (socket_t *)((uint8_t *)watcher - offsetof(socket_t, watcher));
    net_socket_t *net = socket->net;
    if (net->kind == &net_tcp && net->state == NET_CONNECTED) {
        /* An acknowledgement only makes room to write, which an epoll looks out for itself. */
        if (socket->announced_sequence == net->pcb.tcp->rcv_nxt) {
            return;
        }
        socket->announced_sequence = net->pcb.tcp->rcv_nxt;
        if (socket->file.watchers == NULL) { /* The stack itself wakes whoever waits. */
            return;
        }
    } else if (net->error == ECONNRESET && net->stream.peer_finished) {
        net->error = EPIPE; /* The peer had closed in good order, and was then written to. */
    }
    file_announce(&socket->file, POLLIN | POLLOUT | POLLRDHUP | POLLHUP | POLLERR);
}

/* It closes `net` if it fails. */
static int open_for(net_socket_t *net, int flags)
{
    socket_t *socket = file_create(&internet_kind, sizeof(socket_t));
    if (socket == NULL) {
        net_socket_close(net);
        return -ENOMEM;
    }
    socket_init(socket, net->ipv6 ? AF_INET6 : AF_INET,
                net->kind == &net_tcp ? SOCK_STREAM : SOCK_DGRAM);
    socket->net = net;
    socket->watcher.tell = pass_on_news;
    net->watcher = &socket->watcher;
    if (net->state == NET_CONNECTED) {
        socket->announced_sequence = net->pcb.tcp->rcv_nxt;
    }
    return descriptor_open(socket, O_RDWR | flags);
}

/* No other process could be at the far end of a local socket, so only pairs of them exist. */
static long sys_socket(int family, int type_and_flags, int protocol)
{
    int type = type_and_flags & ~SOCKET_FLAGS;
    if (type > SOCK_PACKET || (family != AF_INET && family != AF_INET6)) {
        return type > SOCK_PACKET ? -EINVAL : -EAFNOSUPPORT;
    }
    if (type != SOCK_STREAM && type != SOCK_DGRAM) {
        return type == SOCK_RAW ? -EPERM : -ESOCKTNOSUPPORT;
    }
    if (protocol != 0 && protocol != (type == SOCK_STREAM ? IPPROTO_TCP : IPPROTO_UDP)) {
        return -EPROTONOSUPPORT;
    }
    net_socket_t *net;
    int result = net_socket_open(type == SOCK_STREAM ? &net_tcp : &net_udp, &net);
    if (result == 0 && family == AF_INET6) {
        net_socket_use_ipv6(net);
    }
    return result < 0 ? result : open_for(net, type_and_flags & SOCKET_FLAGS);
}
SYSTEM_CALL(socket, sys_socket, 3)

/* 0 if the file is a socket of the network, and of TCP if that is asked for. */
static int check(const file_t *file, bool must_be_stream)
{
    int result = socket_check(file);
    const net_socket_t *net = result == 0 ? ((const socket_t *)file)->net : NULL;
    bool suits = net != NULL && (!must_be_stream || net->kind == &net_tcp);
    return result < 0 ? result : suits ? 0 : -EOPNOTSUPP;
}

static long sys_bind(int number, const void *given, socklen_t bytes)
{
    file_t *file = descriptor_at(number);
    const socket_t *socket = (socket_t *)file;
    net_address_t local;
    int result = check(file, false);
    if (result < 0 || (result = address_read(socket, given, bytes, &local)) < 0) {
        return result;
    }
    return socket->net->kind->bind(socket->net, &local);
}
SYSTEM_CALL(bind, sys_bind, 3)

static long sys_listen(int number, int backlog)
{
    file_t *file = descriptor_at(number);
    int result = check(file, true);
    return result < 0 ? result : net_tcp_listen(((socket_t *)file)->net, backlog);
}
SYSTEM_CALL(listen, sys_listen, 2)

/* The stack has passed on those that it heeds. */
static void inherit_options(socket_t *socket, const socket_t *listener)
{
    socket->file.read_timeout_ns = listener->file.read_timeout_ns;
    socket->file.write_timeout_ns = listener->file.write_timeout_ns;
    socket->given_options = listener->given_options;
    if (listener->given_options != 0) {
        memcpy(socket->kept_options, listener->kept_options, sizeof(socket->kept_options));
    }
}

static long sys_accept4(int number, void *peer, socklen_t *bytes, int flags)
{
    HELD file_t *file = descriptor_hold(number);
    int result = flags & ~SOCKET_FLAGS ? -EINVAL : check(file, true);
    if (result < 0) {
        return result;
    }
    const socket_t *listener = (socket_t *)file;
    patience_t patience = {.timeout_ns = file->read_timeout_ns};
    net_socket_t *net;
    if ((result = descriptor_first_free(0)) < 0) { /* The connection must stay where it waits. */
        return result;
    }
    while ((result = net_tcp_accept(listener->net, &net)) == -EAGAIN &&
           (result = file_wait(file, &patience)) == 0) {
    }
    if (result < 0) {
        return result;
    }
    address_write(listener, &net->peer, peer, bytes);
    if ((result = open_for(net, flags)) >= 0) {
        inherit_options((socket_t *)descriptor_at(result), listener);
    }
    return result;
}
SYSTEM_CALL(accept4, sys_accept4, 4)

static long sys_accept(int number, void *peer, socklen_t *bytes)
{
    return sys_accept4(number, peer, bytes, 0);
}
SYSTEM_CALL(accept, sys_accept, 3)

static int await_connection(socket_t *socket, int if_not_yet)
{
    patience_t patience = {.timeout_ns = socket->file.write_timeout_ns};
    while (socket->net->state == NET_CONNECTING) {
        int result = file_wait(&socket->file, &patience);
        if (result < 0) {
            return result == -EAGAIN ? if_not_yet : result;
        }
    }
    socket->is_connecting = false;
    int error = net_socket_take_error(socket->net);
    bool has_failed = socket->net->state == NET_ENDED && socket->net->peer.port == 0;
    if (has_failed) { /* It may be tried again. */
        renew(socket);
    }
    return error != 0 ? -error : has_failed ? -ECONNABORTED : 0;
}

static long sys_connect(int number, const struct sockaddr *given, socklen_t bytes)
{
    HELD file_t *file = descriptor_hold(number);
    socket_t *socket = (socket_t *)file;
    int result = check(file, false);
    if (result < 0) {
        return result == -EOPNOTSUPP ? -EISCONN : result;
    }
    net_socket_t *net = socket->net;
    if (net->kind == &net_udp && bytes >= sizeof(sa_family_t) && given->sa_family == AF_UNSPEC) {
        udp_disconnect(net->pcb.udp);
        net->state = NET_NEW;
        return 0;
    }
    if (socket->is_connecting) {
        return await_connection(socket, -EALREADY);
    }
    net_address_t peer;
    if ((result = address_read(socket, given, bytes, &peer)) < 0) {
        return result;
    }
    if (IP_IS_V4_VAL(peer.ip) && net->options.ipv6_only) {
        return -ENETUNREACH;
    }
    result = net->kind->connect(net, &peer);
    socket->is_connecting = result == -EINPROGRESS;
    return socket->is_connecting ? await_connection(socket, -EINPROGRESS) : result;
}
SYSTEM_CALL(connect, sys_connect, 3)

/* lwIP chooses a datagram's source only when it is sent. Programs connect to learn which it is. */
static net_address_t local_address(const net_socket_t *net)
{
    net_address_t local = net->local;
    if (net->state == NET_CONNECTING) {
        local = (net_address_t){net->pcb.tcp->local_ip, net->pcb.tcp->local_port};
    } else if (net->state == NET_CONNECTED && ip_addr_isany(&local.ip)) {
        struct netif *route = ip_route(&local.ip, &net->peer.ip);
        const ip_addr_t *source = ip_netif_get_local_ip(route, &net->peer.ip);
        local.ip = source != NULL ? *source : local.ip;
    }
    return local;
}

static long sys_getsockname(int number, void *copy, socklen_t *bytes)
{
    const socket_t *socket = (socket_t *)descriptor_at(number);
    int result = socket_check((const file_t *)socket);
    if (result < 0) {
        return result;
    }
    net_address_t local = socket->net != NULL ? local_address(socket->net) : (net_address_t){0};
    return address_write(socket, &local, copy, bytes);
}
SYSTEM_CALL(getsockname, sys_getsockname, 3)

static long sys_getpeername(int number, void *copy, socklen_t *bytes)
{
    const socket_t *socket = (socket_t *)descriptor_at(number);
    int result = socket_check((const file_t *)socket);
    if (result < 0 || (socket->net != NULL && socket->net->state != NET_CONNECTED)) {
        return result < 0 ? result : -ENOTCONN;
    }
    net_address_t peer = socket->net != NULL ? socket->net->peer : (net_address_t){0};
    return address_write(socket, &peer, copy, bytes);
}
SYSTEM_CALL(getpeername, sys_getpeername, 3)
