/* UDP, in either family. */
#include "sockets.h"

static long send_to(int socket, const void *message, size_t bytes, int other)
{
    address_t address = name_of(other);
    return sendto(socket, message, bytes, 0, &address.any, address.bytes);
}

static void datagrams(void)
{
    int receiver = on_loopback(family, SOCK_DGRAM);
    int sender = NEED(socket(family, SOCK_DGRAM, 0));
    address_t from = EMPTY_ADDRESS;
    SHOW(option(sender, SOL_SOCKET, SO_PROTOCOL));
    SHOW_TEXT(events_now(receiver));
    SHOW(recv(receiver, data, 1, MSG_DONTWAIT));
    SHOW(bytes_waiting(receiver));
    SHOW(send(sender, "x", 1, 0));
    SHOW(listen(receiver, 1));
    SHOW(accept(receiver, NULL, NULL));
    SHOW(bind_at(socket(family, SOCK_DGRAM, 0), name_of(receiver)));
    SHOW(set_option(sender, IPPROTO_TCP, TCP_NODELAY, 1));

    SHOW(send_to(sender, "first", 5, receiver));
    SHOW_TEXT(host_in(name_of(sender)));
    SHOW_TEXT(events_after(receiver, POLLIN));
    SHOW(send_to(sender, "second", 6, receiver));
    SHOW(bytes_waiting(receiver));
    SHOW(recv(receiver, NULL, 0, MSG_PEEK | MSG_TRUNC));
    SHOW_READ(recvfrom(receiver, data, 3, 0, &from.any, &from.bytes));
    SHOW_TEXT(host_in(from));
    SHOW(from.bytes);
    SHOW(from.v4.sin_port == port_of(sender));
    SHOW_READ(recv(receiver, data, 99, MSG_WAITALL));
    SHOW(send_to(sender, "", 0, receiver));
    SHOW_TEXT(events_after(receiver, POLLIN));
    SHOW_READ(read(receiver, data, 99));
    SHOW(send_to(sender, random_data(9000), 9000, receiver));
    SHOW_READ(read(receiver, data, sizeof(data)));
    SHOW(send_to(sender, data, 65528, receiver));
    SHOW(set_brief_timeout(receiver, SO_RCVTIMEO));
    SHOW(read(receiver, data, 1));
}

static void with_a_peer(void)
{
    int one = on_loopback(family, SOCK_DGRAM);
    int two = NEED(socket(family, SOCK_DGRAM, 0));
    SHOW_TEXT(host_in(peer_of(two)));
    SHOW(shutdown(socket(family, SOCK_DGRAM, 0), SHUT_WR));
    SHOW(connect_to(two, one));
    SHOW_TEXT(host_in(name_of(two)));
    SHOW(is_same_address(peer_of(two), name_of(one)));
    SHOW(connect_to(one, two));
    write_soon(two);
    SHOW_READ(read(one, data, 99));
    join_other();
    SHOW(writev(one, (struct iovec[]){{"as ", 3}, {"one", 3}}, 2));
    SHOW_READ(readv(two, (struct iovec[]){{data, 1}, {data + 1, 99}}, 2));

    int stranger = on_loopback(family, SOCK_DGRAM); /* `one` hears only its peer. */
    SHOW(connect_to(stranger, one));
    SHOW(write(stranger, "x", 1));
    SHOW_TEXT(events_after(stranger, 0));
    SHOW(read(stranger, data, 1));
    SHOW_TEXT(events_now(stranger));
    SHOW_TEXT(events_now(one));

    SHOW(connect(stranger, &(struct sockaddr){.sa_family = AF_UNSPEC}, sizeof(struct sockaddr)));
    SHOW_TEXT(host_in(peer_of(stranger)));
    SHOW(write(stranger, "x", 1));
    SHOW(shutdown(two, SHUT_RDWR));
    SHOW(write(two, "x", 1));
    SHOW(read(two, data, 1));
}

static void messages(void)
{
    int receiver = on_loopback(family, SOCK_DGRAM);
    int sender = on_loopback(family, SOCK_DGRAM);
    address_t to = name_of(receiver);
    address_t from = EMPTY_ADDRESS;
    struct msghdr out = {
        .msg_name = &to.any,
        .msg_namelen = to.bytes,
        .msg_iov = (struct iovec[]){{"in ", 3}, {"parts", 5}},
        .msg_iovlen = 2,
    };
    struct msghdr in = {
        .msg_name = &from.any,
        .msg_namelen = from.bytes,
        .msg_iov = (struct iovec[]){{data, 2}, {data + 2, 4}},
        .msg_iovlen = 2,
    };
    SHOW(sendmsg(sender, &out, 0));
    SHOW_READ(recvmsg(receiver, &in, 0));
    SHOW(in.msg_flags == MSG_TRUNC);
    from.bytes = in.msg_namelen;
    SHOW(is_same_address(from, name_of(sender)));

    struct mmsghdr several[] = {{.msg_hdr = out}, {.msg_hdr = out}, {.msg_hdr = out}};
    several[1].msg_hdr.msg_iovlen = 1;
    SHOW(sendmmsg(sender, several, 3, 0));
    SHOW(several[0].msg_len * 10 + several[1].msg_len);
    for (size_t index = 0; index < COUNT(several); index++) {
        several[index] = (struct mmsghdr){.msg_hdr = in};
    }
    SHOW(recvmmsg(receiver, several, 2, 0, NULL));
    SHOW(several[0].msg_len + several[1].msg_len);
    SHOW(recvmmsg(receiver, several, 3, MSG_WAITFORONE, NULL));
    SHOW(recvmmsg(receiver, several, 3, MSG_DONTWAIT, NULL));
}

void udp(void)
{
    RUN(datagrams);
    RUN(with_a_peer);
    RUN(messages);
}
