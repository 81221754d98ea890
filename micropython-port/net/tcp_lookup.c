/*
 * lwIP searches a list for each segment's connection. With a thousand open, that costs more than
 * all else. So a hash table finds it, and lwIP is shown only the list's tail from there.
 */
#include <string.h>

#include "lwip/priv/tcp_priv.h"
#include "lwip/prot/ethernet.h"
#include "lwip/prot/ip4.h"
#include "lwip/prot/ip6.h"

#include "micropython-port/net/tcp.h"

#define HINTS 8192

/* A hint may be out of date, or lost to another connection. Then lwIP searches as ever. */
static const net_socket_t *hints[HINTS];
static struct tcp_pcb *true_first;
static struct tcp_pcb *shown_first;

static const net_socket_t **hint_for(uint32_t end_of_address, uint16_t port)
{
    return &hints[(port + (end_of_address * 0x9e3779b1U >> 16)) % HINTS];
}

void net_tcp_remember(const net_socket_t *socket)
{
    const ip_addr_t *ip = &socket->peer.ip;
    *hint_for(IP_IS_V6(ip) ? ip_2_ip6(ip)->addr[3] : ip_2_ip4(ip)->addr, socket->peer.port) =
        socket;
}

/* lwIP would drop it too, but only after a search of the whole list. */
static bool is_syn_with_no_room(const struct tcp_hdr *tcp)
{
    if ((TCPH_FLAGS(tcp) & (TCP_SYN | TCP_ACK | TCP_RST)) != TCP_SYN) {
        return false;
    }
    bool all_are_full = false;
    for (const struct tcp_pcb_listen *listener = tcp_listen_pcbs.listen_pcbs; listener != NULL;
         listener = listener->next) {
        if (listener->local_port == lwip_ntohs(tcp->dest)) {
            if (listener->accepts_pending < listener->backlog) {
                return false;
            }
            all_are_full = true;
        }
    }
    return all_are_full;
}

/* In both versions of IP, the destination follows the source. */
static inline void shorten(const void *source, size_t address_bytes, const struct tcp_hdr *tcp)
{
    const uint8_t *destination = (const uint8_t *)source + address_bytes;
    uint32_t end_of_address;
    memcpy(&end_of_address, destination - sizeof(end_of_address), sizeof(end_of_address));
    const net_socket_t *socket = *hint_for(end_of_address, lwip_ntohs(tcp->src));
    if (socket == NULL || socket->kind != &net_tcp || socket->state != NET_CONNECTED) {
        return;
    }
    struct tcp_pcb *pcb = socket->pcb.tcp;
    /* lwIP must match this very one, or it would reorder the tail. */
    bool is_ipv6 = address_bytes > sizeof(ip4_addr_t);
    if (pcb->remote_port == lwip_ntohs(tcp->src) && pcb->local_port == lwip_ntohs(tcp->dest) &&
        IP_IS_V6_VAL(pcb->remote_ip) == is_ipv6 &&
        memcmp(&pcb->remote_ip.u_addr, source, address_bytes) == 0 &&
        memcmp(&pcb->local_ip.u_addr, destination, address_bytes) == 0 &&
        (!is_ipv6 || !ip6_addr_has_zone(ip_2_ip6(&pcb->remote_ip)))) {
        true_first = tcp_active_pcbs;
        tcp_active_pcbs = shown_first = pcb;
    }
}

bool net_tcp_begin_frame(const uint8_t *frame, size_t bytes)
{
    if (tcp_active_pcbs == NULL || tcp_active_pcbs->next == NULL ||
        bytes < SIZEOF_ETH_HDR + IP_HLEN + TCP_HLEN) {
        return true;
    }
    uint16_t type = lwip_ntohs(((const struct eth_hdr *)frame)->type);
    const struct ip_hdr *ip4 = (const void *)(frame + SIZEOF_ETH_HDR);
    const struct ip6_hdr *ip6 = (const void *)ip4;
    if (type == ETHTYPE_IP && IPH_PROTO(ip4) == IP_PROTO_TCP && IPH_HL_BYTES(ip4) == IP_HLEN &&
        !(lwip_ntohs(IPH_OFFSET(ip4)) & (IP_OFFMASK | IP_MF))) {
        shorten(&ip4->src, sizeof(ip4->src), (const void *)(ip4 + 1));
        return !is_syn_with_no_room((const void *)(ip4 + 1));
    }
    if (type == ETHTYPE_IPV6 && bytes >= SIZEOF_ETH_HDR + IP6_HLEN + TCP_HLEN &&
        IP6H_NEXTH(ip6) == IP6_NEXTH_TCP) {
        shorten(&ip6->src, sizeof(ip6->src), (const void *)(ip6 + 1));
        return !is_syn_with_no_room((const void *)(ip6 + 1));
    }
    return true;
}

void net_tcp_end_frame(void)
{
    if (shown_first != NULL && shown_first != true_first) {
        if (tcp_active_pcbs != shown_first) { /* The segment has ended the connection. */
            struct tcp_pcb *before = true_first;
            while (before->next != shown_first) {
                before = before->next;
            }
            before->next = tcp_active_pcbs;
        }
        tcp_active_pcbs = true_first;
    }
    shown_first = NULL;
}
