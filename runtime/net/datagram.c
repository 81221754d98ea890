/* UDP sockets, and raw ones for an EtherType that lwIP does not speak. They share their queue. */
#include <string.h>

#include "lwip/udp.h"
#include "netif/ethernet.h"

#include "lib/net_queue.h"
#include "lib/pd.h"
#include "runtime/events.h"
#include "runtime/net/ethernet.h"
#include "runtime/net/hooks.h"
#include "runtime/net/multicast.h"
#include "runtime/net/socket.h"

#define UNREAD_DATAGRAMS_MAX 256
#define UDP_BYTES_MAX 65507
#define UDP6_BYTES_MAX 65487 /* lwIP counts a packet's bytes, headers too, in 16 bits */
#define FRAGMENT_BYTES 1448  /* of IPv6, which are the smaller */
#define FRAGMENTS_MAX (UDP_BYTES_MAX / FRAGMENT_BYTES + 1)

struct net_datagram {
    struct net_datagram *next;
    struct pbuf *data;
    net_address_t from;
};

static void keep(net_socket_t *socket, struct pbuf *data, net_address_t from)
{
    bool room = socket->datagrams.count == 0 || (socket->datagrams.count < UNREAD_DATAGRAMS_MAX &&
                                                 net_memory_level() != NET_MEMORY_SCARCE);
    struct net_datagram *datagram = room ? net_memory_allocate(sizeof(*datagram)) : NULL;
    if (datagram == NULL) {
        ethernet_note_discard();
        pbuf_free(data);
        return;
    }
    *datagram = (struct net_datagram){NULL, data, from};
    *(socket->datagrams.count++ == 0 ? &socket->datagrams.first : &socket->datagrams.last->next) =
        datagram;
    socket->datagrams.last = datagram;
    events_note();
    net_socket_tell(socket);
}

static void drop_first(net_socket_t *socket)
{
    struct net_datagram *datagram = socket->datagrams.first;
    socket->datagrams.first = datagram->next;
    socket->datagrams.count--;
    pbuf_free(datagram->data);
    net_memory_free(datagram);
}

static ssize_t datagram_receive(net_socket_t *socket, void *data, size_t bytes, bool peek,
                                net_address_t *from)
{
    const struct net_datagram *datagram = socket->datagrams.first;
    if (datagram == NULL) {
        return socket->error != 0 ? -net_socket_take_error(socket) : -EAGAIN;
    }
    *from = datagram->from;
    u16_t copied =
        pbuf_copy_partial(datagram->data, data, LWIP_MIN(bytes, datagram->data->tot_len), 0);
    if (!peek) {
        drop_first(socket);
    }
    return copied;
}

size_t net_datagram_next_bytes(const net_socket_t *socket)
{
    return socket->datagrams.first != NULL ? socket->datagrams.first->data->tot_len : 0;
}

static unsigned datagram_readiness(net_socket_t *socket)
{
    return (socket->datagrams.count > 0 ? NET_READABLE : 0) |
           (socket->error != 0 ? NET_FAILED : 0) |
           (ethernet_can_send(FRAGMENTS_MAX) ? NET_WRITABLE : 0);
}

static void drop_all(net_socket_t *socket)
{
    while (socket->datagrams.count > 0) {
        drop_first(socket);
    }
}

static void on_udp_received(void *socket, struct udp_pcb *pcb, struct pbuf *data,
                            const ip_addr_t *ip, u16_t port)
{
    (void)pcb;
    /* A socket that was bound by its first use hears both families. */
    if (IP_IS_V4(ip) && ((net_socket_t *)socket)->options.ipv6_only) {
        pbuf_free(data);
        return;
    }
    keep(socket, data, (net_address_t){*ip, port});
}

static int udp_socket_open(net_socket_t *socket)
{
    socket->pcb.udp = udp_new_ip_type(IPADDR_TYPE_V4);
    if (socket->pcb.udp == NULL) {
        return -EMFILE;
    }
    udp_recv(socket->pcb.udp, on_udp_received, socket);
    return 0;
}

static void udp_socket_close(net_socket_t *socket)
{
    net_multicast_leave_all(socket);
    udp_remove(socket->pcb.udp);
    drop_all(socket);
}

/* Any use of an unbound socket binds it. */
static int note_local_address(net_socket_t *socket, err_t result)
{
    socket->local = (net_address_t){socket->pcb.udp->local_ip, socket->pcb.udp->local_port};
    return net_result(result);
}

static int udp_socket_bind(net_socket_t *socket, const net_address_t *local)
{
    if (socket->local.port != 0) {
        return -EINVAL;
    }
    if (!net_address_is_local(&local->ip) && !ip_addr_ismulticast(&local->ip)) {
        return -EADDRNOTAVAIL;
    }
    const ip_addr_t *ip = net_socket_binding(socket, &local->ip);
    int result = note_local_address(socket, udp_bind(socket->pcb.udp, ip, local->port));
    if (result == 0 && local->port != 0) {
        pd_report(PD_REPORT_LISTEN, IP_PROTO_UDP, local->port);
    }
    return result;
}

static int udp_socket_connect(net_socket_t *socket, const net_address_t *peer)
{
    socket->peer = (net_address_t){*net_destination(&peer->ip), peer->port};
    socket->state = NET_CONNECTED;
    socket->error = 0; /* It was about another peer. */
    return note_local_address(socket, udp_connect(socket->pcb.udp, &socket->peer.ip, peer->port));
}

static ssize_t udp_socket_send(net_socket_t *socket, const void *data, size_t bytes,
                               const net_address_t *to)
{
    if (to == NULL && socket->state != NET_CONNECTED) {
        return -EDESTADDRREQ;
    }
    to = to != NULL ? to : &socket->peer;
    if (to->port == 0) {
        return -EINVAL;
    }
    if (bytes > (IP_IS_V6_VAL(to->ip) ? UDP6_BYTES_MAX : UDP_BYTES_MAX)) {
        return -EMSGSIZE;
    }
    if (socket->error != 0) {
        return -net_socket_take_error(socket);
    }
    if (!ethernet_can_send(bytes / FRAGMENT_BYTES + 2)) {
        return -EAGAIN;
    }
    struct pbuf *datagram = pbuf_alloc_reference((void *)data, bytes, PBUF_REF);
    if (datagram == NULL) {
        return -ENOBUFS;
    }
    int result = note_local_address(
        socket, udp_sendto(socket->pcb.udp, datagram, net_destination(&to->ip), to->port));
    pbuf_free(datagram);
    if (socket->datagrams.count == 0) { /* Else more answers are coming: they share a signal. */
        ethernet_flush();
    }
    return result < 0 ? result : (ssize_t)bytes;
}

const net_kind_t net_udp = {
    .open = udp_socket_open,
    .close = udp_socket_close,
    .bind = udp_socket_bind,
    .connect = udp_socket_connect,
    .send = udp_socket_send,
    .receive = datagram_receive,
    .readiness = datagram_readiness,
};

static net_socket_t *claimant(uint16_t ethertype)
{
    net_socket_t *socket = NULL;
    while ((socket = net_socket_next(socket)) != NULL &&
           (socket->kind != &net_raw || socket->local.port != ethertype)) {
    }
    return socket;
}

err_t net_raw_input(struct pbuf *frame)
{
    uint16_t ethertype = lwip_ntohs(((const struct eth_hdr *)frame->payload)->type);
    net_socket_t *socket = ethertype == 0 ? NULL : claimant(ethertype);
    if (socket == NULL) {
        return ERR_VAL;
    }
    keep(socket, frame, (net_address_t){0});
    return ERR_OK;
}

/* A raw socket's "port" is its EtherType. */
static int raw_socket_bind(net_socket_t *socket, const net_address_t *local)
{
    if (local->port == ETHTYPE_IP || local->port == ETHTYPE_ARP || local->port == ETHTYPE_IPV6 ||
        claimant(local->port) != NULL) {
        return -EADDRINUSE;
    }
    socket->local = *local;
    return 0;
}

static ssize_t raw_socket_send(net_socket_t *socket, const void *data, size_t bytes,
                               const net_address_t *to)
{
    (void)socket;
    (void)to;
    if (bytes < NET_FRAME_BYTES_MIN || bytes > NET_FRAME_BYTES_MAX) {
        return -EMSGSIZE;
    }
    struct pbuf frame = {.payload = (void *)data, .len = bytes, .tot_len = bytes};
    if (ethernet_netif.linkoutput(&ethernet_netif, &frame) != ERR_OK) {
        return -EAGAIN;
    }
    ethernet_flush();
    return (ssize_t)bytes;
}

const net_kind_t net_raw = {
    .close = drop_all,
    .bind = raw_socket_bind,
    .send = raw_socket_send,
    .receive = datagram_receive,
    .readiness = datagram_readiness,
};
