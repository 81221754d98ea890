/* Tells a connected UDP socket that nothing listens at its peer's port. lwIP drops that news. */
#include "lwip/icmp.h"
#include "lwip/icmp6.h"
#include "lwip/inet_chksum.h"
#include "lwip/udp.h"

#include "runtime/events.h"
#include "runtime/net/hooks.h"
#include "runtime/net/socket.h"

#define ICMP_HEADER_BYTES 8 /* What follows is the start of the packet that was refused. */

static bool has_kind(const struct pbuf *message, int type, int code)
{
    return pbuf_try_get_at(message, 0) == type && pbuf_try_get_at(message, 1) == code;
}

static bool quote(const struct pbuf *message, u16_t offset, void *header, u16_t bytes)
{
    return pbuf_copy_partial(message, header, bytes, ICMP_HEADER_BYTES + offset) == bytes;
}

static void refuse(const struct pbuf *message, u16_t udp_offset, const ip_addr_t *peer)
{
    struct udp_hdr udp;
    if (!quote(message, udp_offset, &udp, sizeof(udp))) {
        return;
    }
    for (net_socket_t *socket = NULL; (socket = net_socket_next(socket)) != NULL;) {
        if (socket->kind == &net_udp && socket->state == NET_CONNECTED &&
            socket->local.port == lwip_ntohs(udp.src) &&
            socket->peer.port == lwip_ntohs(udp.dest) &&
            ip_addr_zoneless_eq(&socket->peer.ip, peer)) {
            socket->error = ECONNREFUSED;
            events_note();
            net_socket_tell(socket);
        }
    }
}

void net_note_icmp(struct pbuf *message)
{
    struct ip_hdr sent;
    if (has_kind(message, ICMP_DUR, ICMP_DUR_PORT) && quote(message, 0, &sent, sizeof(sent)) &&
        IPH_PROTO(&sent) == IP_PROTO_UDP && inet_chksum_pbuf(message) == 0) {
        ip_addr_t peer;
        ip_addr_copy_from_ip4(peer, sent.dest);
        refuse(message, IPH_HL_BYTES(&sent), &peer);
    }
}

void net_note_icmp6(struct pbuf *message)
{
    struct ip6_hdr sent;
    if (has_kind(message, ICMP6_TYPE_DUR, ICMP6_DUR_PORT) &&
        quote(message, 0, &sent, sizeof(sent)) && IP6H_NEXTH(&sent) == IP6_NEXTH_UDP &&
        ip6_chksum_pseudo(message, IP6_NEXTH_ICMP6, message->tot_len, ip6_current_src_addr(),
                          ip6_current_dest_addr()) == 0) {
        ip_addr_t peer;
        ip_addr_copy_from_ip6_packed(peer, sent.dest);
        refuse(message, IP6_HLEN, &peer);
    }
}
