/* The end of a TCP connection's life, after its socket has gone: lingering, and TIME_WAIT. */
#include "lwip/priv/tcp_priv.h"
#include "lwip/prot/ip4.h"
#include "lwip/prot/ip6.h"

#include "runtime/net/address_text.h"
#include "runtime/net/hooks.h"
#include "runtime/net/tcp.h"

#define TICKS_PER_POLL 4 /* of half a second */
#define STALLED_POLLS_MAX 30
#define TIME_WAIT_MAX 32

/* To answer late data with a reset could make the peer throw our last reply away unread. */
static err_t discard(void *stalled_polls, struct tcp_pcb *pcb, struct pbuf *data, err_t result)
{
    (void)stalled_polls;
    (void)result;
    if (data != NULL) {
        tcp_recved(pcb, data->tot_len);
        pbuf_free(data);
    }
    return ERR_OK;
}

static err_t note_progress(void *stalled_polls, struct tcp_pcb *pcb, u16_t bytes)
{
    (void)stalled_polls;
    (void)bytes;
    tcp_arg(pcb, NULL);
    return ERR_OK;
}

/* The callbacks' argument is not a pointer but a count. */
static err_t check_on(void *stalled_polls, struct tcp_pcb *pcb)
{
    uintptr_t polls = (uintptr_t)stalled_polls + 1;
    tcp_arg(pcb, (void *)polls);
    if (polls > STALLED_POLLS_MAX) {
        tcp_abort(pcb);
        return ERR_ABRT;
    }
    if (pcb->unsent == NULL && pcb->unacked == NULL) {
        tcp_shutdown(pcb, true, false); /* From here on, data does get a reset. */
    }
    return ERR_OK;
}

void net_tcp_linger(struct tcp_pcb *pcb)
{
    tcp_recv(pcb, discard);
    tcp_sent(pcb, note_progress);
    tcp_poll(pcb, check_on, TICKS_PER_POLL);
    pcb->polltmr = 0;
}

/*
 * lwIP refuses a SYN that matches a connection in TIME_WAIT, and searches all of them for each new
 * one. So a SYN retires its namesake, and the oldest of those beyond the limit.
 */
__attribute__((noinline)) static void retire_for_syn(const struct tcp_hdr *tcp, const void *source,
                                                     size_t source_bytes)
{
    ip_addr_t remote_ip = net_ip_from_bytes(source, source_bytes);
    unsigned newer = 0;
    for (struct tcp_pcb *pcb = tcp_tw_pcbs, *next; pcb != NULL; pcb = next) {
        next = pcb->next;
        bool namesake = pcb->remote_port == lwip_ntohs(tcp->src) &&
                        pcb->local_port == lwip_ntohs(tcp->dest) &&
                        ip_addr_eq(&pcb->remote_ip, &remote_ip);
        if (namesake || ++newer > TIME_WAIT_MAX) {
            tcp_abort(pcb);
        }
    }
}

/* Every segment passes here, so the test is kept apart from the work. */
static inline void retire_time_wait(const struct pbuf *packet, size_t header_bytes,
                                    const void *source, size_t source_bytes)
{
    if (packet->len < header_bytes + TCP_HLEN) {
        return;
    }
    const struct tcp_hdr *tcp = (const void *)((const uint8_t *)packet->payload + header_bytes);
    if ((TCPH_FLAGS(tcp) & (TCP_SYN | TCP_ACK | TCP_RST)) == TCP_SYN) {
        retire_for_syn(tcp, source, source_bytes);
    }
}

void net_tcp_retire_time_wait4(const struct pbuf *packet)
{
    const struct ip_hdr *ip = packet->payload;
    if (packet->len >= IP_HLEN && IPH_PROTO(ip) == IP_PROTO_TCP) {
        retire_time_wait(packet, IPH_HL_BYTES(ip), &ip->src, sizeof(ip->src));
    }
}

void net_tcp_retire_time_wait6(const struct pbuf *packet)
{
    const struct ip6_hdr *ip = packet->payload;
    if (packet->len >= IP6_HLEN && IP6H_NEXTH(ip) == IP6_NEXTH_TCP) {
        retire_time_wait(packet, IP6_HLEN, &ip->src, sizeof(ip->src));
    }
}
