/* TCP, in either family. */
#include "sockets.h"

#include <sys/sendfile.h>

#define BULK_ROUNDS 3

static int fresh(int flags)
{
    return NEED(socket(family, SOCK_STREAM | flags, 0));
}

/* The reader is the end that was accepted. */
static ends_t connection(void)
{
    int listener = listening(family);
    int client = fresh(0);
    NEED(connect_to(client, listener));
    ends_t ends = {NEED(accept(listener, NULL, NULL)), client};
    NEED(close(listener));
    return ends;
}

static void unconnected(void)
{
    int alone = fresh(0);
    SHOW_TEXT(host_in(name_of(alone)));
    SHOW(port_of(alone));
    SHOW_TEXT(host_in(peer_of(alone)));
    SHOW_TEXT(events_now(alone));
    SHOW(recv(alone, data, 1, 0));
    SHOW(send(alone, data, 1, 0));
    SHOW(accept(alone, NULL, NULL));
    SHOW(lseek(alone, 0, SEEK_CUR));
    SHOW(shutdown(alone, SHUT_RDWR));

    int listener = listening(family);
    address_t taken = name_of(listener);
    int second = fresh(0);
    SHOW(bind(second, &taken.any, 8));
    SHOW(connect(second, &taken.any, 8));
    SHOW(bind_at(second, taken));
    SHOW(set_option(second, SOL_SOCKET, SO_REUSEADDR, 1));
    SHOW(bind_at(second, taken));
    SHOW(bind_at(listener, taken));
    SHOW(listen(listener, 1000));
    SHOW(connect_to(listener, listener));
    SHOW(recv(listener, data, 1, 0));
    SHOW(send(listener, data, 1, 0));
}

static void accepting(void)
{
    int listener = listening(family);
    NEED(fcntl(listener, F_SETFL, O_NONBLOCK));
    SHOW_TEXT(events_now(listener));
    SHOW(accept(listener, NULL, NULL));
    int first = fresh(0);
    SHOW(connect_to(first, listener));
    SHOW(connect_to(first, listener));
    SHOW(listen(first, 1));
    SHOW(write(first, "early", 5));
    SHOW_TEXT(events_after(listener, POLLIN));
    int second = fresh(0);
    SHOW(connect_to(second, listener));

    address_t peer = EMPTY_ADDRESS;
    SHOW(syscall(SYS_accept4, listener, NULL, NULL, 1)); /* musl would drop the flag. */
    int served = SHOW(accept(listener, &peer.any, &peer.bytes));
    SHOW_TEXT(host_in(peer));
    SHOW(is_same_address(peer, name_of(first)) && is_same_address(peer, peer_of(served)));
    SHOW(is_same_address(name_of(served), peer_of(first)));
    SHOW(flags_of(served));
    SHOW_READ(read(served, data, 99));

    SHOW_TEXT(events_after(listener, POLLIN));
    peer = (address_t){.bytes = 4};
    served = SHOW(accept4(listener, &peer.any, &peer.bytes, SOCK_NONBLOCK | SOCK_CLOEXEC));
    SHOW(peer.bytes);
    SHOW(peer.v4.sin_port == port_of(second) && peer.v4.sin_addr.s_addr == 0);
    SHOW(flags_of(served));
    SHOW(fcntl(served, F_GETFD));

    int never_accepted = fresh(0);
    SHOW(connect_to(never_accepted, listener));
    SHOW_TEXT(events_after(listener, POLLIN));
    SHOW(close(listener));
    SHOW(read(never_accepted, data, 1));
}

static void connecting_without_waiting(void)
{
    int listener = listening(family);
    int client = fresh(SOCK_NONBLOCK);
    SHOW(connect_to(client, listener));
    SHOW_TEXT(events_after(client, POLLOUT));
    SHOW(option(client, SOL_SOCKET, SO_ERROR));
    SHOW(connect_to(client, listener));
    SHOW(connect_to(client, listener));
    SHOW(read(client, data, 1));

    int deaf = on_loopback(family, SOCK_STREAM);
    client = fresh(SOCK_NONBLOCK);
    SHOW(connect_to(client, deaf));
    SHOW_TEXT(events_after(client, POLLOUT));
    SHOW_ERROR(option(client, SOL_SOCKET, SO_ERROR));
    SHOW_ERROR(option(client, SOL_SOCKET, SO_ERROR));
    SHOW_TEXT(events_now(client));
    SHOW_TEXT(host_in(peer_of(client)));

    client = fresh(0);
    SHOW(connect_to(client, deaf));
    SHOW(connect_to(client, listener));
}

static void flags_and_messages(void)
{
    ends_t ends = connection();
    SHOW_TEXT(events_now(ends.reader));
    SHOW(recv(ends.reader, data, 1, MSG_DONTWAIT));
    SHOW(recv(ends.reader, data, 1, MSG_OOB));
    SHOW(read(ends.reader, data, 0));
    SHOW(send(ends.writer, data, 0, 0));
    SHOW(send(ends.writer, "0123", 4, MSG_MORE));
    SHOW(send(ends.writer, "456789", 6, MSG_NOSIGNAL | MSG_DONTWAIT));
    write_soon(ends.writer);
    SHOW_READ(recv(ends.reader, data, 18, MSG_PEEK | MSG_WAITALL));
    join_other();
    SHOW(bytes_waiting(ends.reader));
    SHOW_READ(recv(ends.reader, data, 2, 0));
    SHOW(recv(ends.reader, data, 2, MSG_TRUNC));
    write_soon(ends.writer);
    SHOW_READ(recv(ends.reader, data, 20, MSG_WAITALL));
    join_other();
    address_t from = EMPTY_ADDRESS;
    SHOW_READ(recvfrom(ends.reader, data, 99, 0, &from.any, &from.bytes));
    SHOW(from.bytes);

    struct iovec parts[] = {{"in ", 3}, {NULL, 0}, {"parts", 5}};
    SHOW(sendmsg(ends.writer, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 3}, 0));
    SHOW(writev(ends.writer, parts, 3));
    struct msghdr message = {
        .msg_iov = (struct iovec[]){{data, 5}, {data + 5, 11}},
        .msg_iovlen = 2,
        .msg_control = data + 64,
        .msg_controllen = 64,
        .msg_flags = -1,
    };
    SHOW_READ(recvmsg(ends.reader, &message, MSG_WAITALL));
    SHOW(message.msg_flags);
    SHOW(message.msg_controllen);

    SHOW(sendfile(ends.writer, file_with("sent", "from a file"), &(off_t){5}, 99));
    close_soon(ends.writer);
    SHOW_READ(recv(ends.reader, data, 99, MSG_WAITALL));
    join_other();
}

static void shutting_down(void)
{
    ends_t ends = connection();
    SHOW(shutdown(ends.writer, 9));
    SHOW(write(ends.writer, "last", 4));
    SHOW(shutdown(ends.writer, SHUT_WR));
    SHOW(write(ends.writer, "x", 1));
    SHOW_TEXT(events_now(ends.writer));
    SHOW_TEXT(events_after(ends.reader, POLLRDHUP));
    SHOW_READ(read(ends.reader, data, 99));
    SHOW_READ(read(ends.reader, data, 99));
    SHOW(write(ends.reader, "reply", 5));
    SHOW(shutdown(ends.reader, SHUT_WR));
    SHOW_TEXT(events_now(ends.reader));
    SHOW_TEXT(events_after(ends.writer, POLLRDHUP));
    SHOW_READ(read(ends.writer, data, 99));
    SHOW_READ(read(ends.writer, data, 99));

    ends = connection();
    SHOW(shutdown(ends.reader, SHUT_RD));
    SHOW_TEXT(events_now(ends.reader));
    SHOW_READ(read(ends.reader, data, 99));
    SHOW(write(ends.reader, "still", 5));
    SHOW_READ(read(ends.writer, data, 99));
    int copy = NEED(dup(ends.reader));
    SHOW(close(ends.reader));
    SHOW(shutdown(copy, SHUT_RDWR));
    SHOW_READ(read(ends.writer, data, 99));

    int listener = listening(family); /* Servers do this to wake the thread that accepts. */
    SHOW(shutdown(listener, SHUT_RDWR));
    SHOW(accept(listener, NULL, NULL));
}

static void resets(void)
{
    ends_t ends = connection();
    struct linger at_once = {.l_onoff = 1};
    SHOW(setsockopt(ends.writer, SOL_SOCKET, SO_LINGER, &at_once, sizeof(at_once)));
    SHOW(close(ends.writer));
    SHOW_TEXT(events_after(ends.reader, 0));
    SHOW_TEXT(host_in(peer_of(ends.reader)));
    SHOW(read(ends.reader, data, 1));
    SHOW(read(ends.reader, data, 1));
    SHOW(write(ends.reader, "x", 1));
    SHOW_TEXT(events_now(ends.reader));
    SHOW(shutdown(ends.reader, SHUT_WR));

    ends = connection();
    SHOW(write(ends.writer, "never read", 10));
    SHOW_TEXT(events_after(ends.reader, POLLIN));
    SHOW(close(ends.reader));
    SHOW_TEXT(events_after(ends.writer, 0));
    SHOW(write(ends.writer, "x", 1));
    SHOW(write(ends.writer, "x", 1));

    ends = connection();
    SHOW(close(ends.reader));
    SHOW_TEXT(events_after(ends.writer, POLLIN));
    SHOW(write(ends.writer, "too late", 8));
    SHOW_TEXT(events_after(ends.writer, 0));
    SHOW(write(ends.writer, "x", 1));
    SHOW(read(ends.writer, data, 1));
}

static void *send_bulk(void *socket)
{
    intptr_t sent = 0;
    for (int round = 0; round < BULK_ROUNDS; round++) {
        sent += write(*(int *)socket, data, sizeof(data));
    }
    NEED(close(*(int *)socket));
    return (void *)sent;
}

static void bulk(void)
{
    static char received[sizeof(data)];
    ends_t ends = connection();
    pthread_t sender;
    void *sent = NULL;
    random_data(sizeof(data));
    SHOW_ERROR(pthread_create(&sender, NULL, send_bulk, &ends.writer));
    while (SHOW(recv(ends.reader, received, sizeof(received), MSG_WAITALL)) > 0) {
        SHOW(memcmp(received, data, sizeof(data)) == 0);
    }
    SHOW_ERROR(pthread_join(sender, &sent));
    SHOW((intptr_t)sent);
}

static void time_outs(void)
{
    int listener = listening(family);
    ends_t ends = connection();
    SHOW(set_brief_timeout(listener, SO_RCVTIMEO));
    SHOW(accept(listener, NULL, NULL));
    SHOW(set_brief_timeout(ends.reader, SO_RCVTIMEO));
    SHOW(read(ends.reader, data, 1));
    SHOW(write(ends.writer, "part", 4));
    SHOW_TEXT(events_after(ends.reader, POLLIN));
    SHOW_READ(recv(ends.reader, data, 99, MSG_WAITALL));
    SHOW(set_brief_timeout(ends.writer, SO_SNDTIMEO));
    SHOW(fill(ends.writer));

    struct timeval limit = {2, 500000};
    SHOW(setsockopt(ends.reader, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit)));
    limit.tv_sec = 0;
    SHOW(getsockopt(ends.reader, SOL_SOCKET, SO_RCVTIMEO, &limit, &(socklen_t){sizeof(limit)}));
    SHOW(limit.tv_sec * 1000 + limit.tv_usec / 1000);
    limit.tv_usec = 1000000;
    SHOW(setsockopt(ends.reader, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit)));
}

static void options(void)
{
    int listener = listening(family);
    SHOW(option(listener, SOL_SOCKET, SO_TYPE));
    SHOW(option(listener, SOL_SOCKET, SO_DOMAIN));
    SHOW(option(listener, SOL_SOCKET, SO_PROTOCOL));
    SHOW(option(listener, SOL_SOCKET, SO_ACCEPTCONN));
    SHOW(option(listener, SOL_SOCKET, SO_KEEPALIVE));
    SHOW(option(listener, IPPROTO_TCP, TCP_NODELAY));
    SHOW(changed_option(listener, SOL_SOCKET, SO_KEEPALIVE, 5));
    SHOW(changed_option(listener, IPPROTO_TCP, TCP_NODELAY, 5));
    SHOW(set_option(listener, IPPROTO_TCP, TCP_DEFER_ACCEPT, 0));
    int client = fresh(0);
    SHOW(changed_option(client, SOL_SOCKET, SO_REUSEADDR, 1));
    SHOW(changed_option(client, SOL_SOCKET, SO_REUSEPORT, 1));
    SHOW(changed_option(client, SOL_SOCKET, SO_RCVBUF, 32768) >= 32768);
    SHOW(changed_option(client, SOL_SOCKET, SO_SNDBUF, 32768) >= 32768);
    NEED(connect_to(client, listener));
    int served = NEED(accept(listener, NULL, NULL));
    SHOW(option(served, SOL_SOCKET, SO_ACCEPTCONN));
    SHOW(option(served, SOL_SOCKET, SO_KEEPALIVE));
    SHOW(option(served, IPPROTO_TCP, TCP_NODELAY));
    SHOW(changed_option(served, IPPROTO_TCP, TCP_KEEPIDLE, 300));
    SHOW(changed_option(served, IPPROTO_TCP, TCP_KEEPINTVL, 100));
    SHOW(changed_option(served, IPPROTO_TCP, TCP_KEEPCNT, 3));
    SHOW(changed_option(served, IPPROTO_TCP, TCP_KEEPCNT, 0));
    SHOW(changed_option(served, IPPROTO_TCP, TCP_CORK, 1));
    SHOW(write(served, "corked", 6));
    SHOW(changed_option(served, IPPROTO_TCP, TCP_CORK, 0));
    SHOW_READ(read(client, data, 99));
    SHOW(option(served, IPPROTO_TCP, TCP_MAXSEG) >= 536);
    SHOW(option(served, SOL_SOCKET, 9999));
    SHOW(set_option(served, SOL_SOCKET, 9999, 1));
    SHOW(set_option(served, IPPROTO_TCP, 9999, 1));
    SHOW(set_option(served, SOL_SOCKET, SO_TYPE, 1));
    SHOW(setsockopt(served, SOL_SOCKET, SO_KEEPALIVE, data, 1));
    SHOW(option(new_pipe(0).reader, SOL_SOCKET, SO_TYPE));

    socklen_t bytes = 99;
    SHOW(getsockopt(served, SOL_SOCKET, SO_TYPE, data, &bytes));
    SHOW(bytes);
    struct linger linger = {1, 7};
    SHOW(setsockopt(served, SOL_SOCKET, SO_LINGER, &linger, sizeof(linger)));
    SHOW_READ(getsockopt(served, SOL_SOCKET, SO_LINGER, data, &(socklen_t){8}) < 0 ? -1 : 8);
    struct tcp_info info = {0};
    SHOW(getsockopt(served, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof(info)}));
    SHOW(info.tcpi_state == TCP_ESTABLISHED && info.tcpi_snd_mss >= 536);
}

/* A server that restarts finds its old connections still closing. */
static void listening_again(void)
{
    int listener = fresh(0);
    NEED(set_option(listener, SOL_SOCKET, SO_REUSEADDR, 1));
    NEED(bind_at(listener, address_of(family == AF_INET ? "127.0.0.1" : "::1", 0)));
    NEED(listen(listener, 1));
    address_t address = name_of(listener);
    int client = fresh(0);
    NEED(connect_at(client, address));
    SHOW(close(accept(listener, NULL, NULL)));
    SHOW(read(client, data, 1));
    SHOW(close(client));
    SHOW(close(listener));
    listener = fresh(0);
    SHOW(set_option(listener, SOL_SOCKET, SO_REUSEADDR, 1));
    SHOW(bind_at(listener, address));
    SHOW(listen(listener, 1));
}

void tcp(void)
{
    RUN(unconnected);
    RUN(accepting);
    RUN(connecting_without_waiting);
    RUN(flags_and_messages);
    RUN(shutting_down);
    RUN(resets);
    RUN(bulk);
    RUN(time_outs);
    RUN(options);
    RUN(listening_again);
}
