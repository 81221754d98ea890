#include "runtime/net/ethernet.h"

#include <arch.h>
#include <string.h>

#include "lwip/etharp.h"
#include "lwip/ethip6.h"
#include "lwip/priv/tcp_priv.h"
#include "lwip/stats.h"
#include "netif/ethernet.h"

#include "lib/net_queue.h"
#include "lib/net_status.h"
#include "lib/timer.h"
#include "runtime/app.h"
#include "runtime/events.h"
#include "runtime/identity.h"
#include "runtime/net/tcp.h"

#define MTU_BYTES 1500
#define SHORTEST_ON_WIRE_BYTES 60
#define BUFFERS_WORTH_A_SIGNAL 64

/*
 * A frame that a full socket discards has cost nearly half as much as one that is answered. So a
 * busy app pauses its input after each, and a flood backs up to where dropping is cheap. A pause
 * ends by the clock, so a socket that nobody reads cannot stop the others.
 */
#define DISCARD_INTERVAL_NS (40 * NS_PER_US)
#define DISCARD_BURST 512 /* a whole queue, for an app that seldom looks at it */

struct netif ethernet_netif;
uint64_t ethernet_frames_dropped;

static const app_net_config_t *const config = &app_config->net;
static bool unannounced_frames;
static bool unannounced_wait;
static bool waiting_for_buffers;
static uint16_t buffers_when_refused;
static net_link_t link;
static uint64_t discards_paid_ns;
static bool pausing;

uint64_t ethernet_frames_malformed(void)
{
    const struct stats_proto *layers[] = {&lwip_stats.etharp, &lwip_stats.ip,    &lwip_stats.icmp,
                                          &lwip_stats.ip6,    &lwip_stats.icmp6, &lwip_stats.udp,
                                          &lwip_stats.tcp};
    uint64_t count = lwip_stats.ip.err;
    for (size_t index = 0; index < LWIP_ARRAYSIZE(layers); index++) {
        count += layers[index]->lenerr + layers[index]->chkerr;
    }
    return count;
}

bool ethernet_can_send(unsigned count)
{
    uint16_t buffers = net_queue_length(&config->tx.free);
    if (buffers < count) {
        waiting_for_buffers = true;
        buffers_when_refused = buffers;
    }
    return buffers >= count;
}

static err_t transmit(struct netif *netif, struct pbuf *frame)
{
    (void)netif;
    net_descriptor_t buffer;
    if (frame->tot_len > NET_FRAME_BYTES_MAX) {
        return ERR_VAL;
    }
    if (!ethernet_can_send(1) || !net_dequeue(&config->tx.free, &buffer)) {
        return ERR_MEM;
    }
    buffers_when_refused -= buffers_when_refused > 0;
    uint8_t *data = config->tx_buffers.start + buffer.io_or_offset;
    uint16_t len = frame->tot_len;
    for (uint16_t at = 0; at < len; at += frame->len, frame = frame->next) {
        arch_copy(data + at, frame->payload, frame->len);
    }
    if (len < SHORTEST_ON_WIRE_BYTES) {
        memset(data + len, 0, SHORTEST_ON_WIRE_BYTES - len);
        len = SHORTEST_ON_WIRE_BYTES;
    }
    net_enqueue(&config->tx.active, buffer.io_or_offset, len);
    unannounced_frames = true;
    return ERR_OK;
}

static err_t describe(struct netif *netif)
{
    memcpy(netif->name, "en", sizeof(netif->name));
    memcpy(netif->hwaddr, identity_get()->mac, NET_MAC_BYTES);
    netif->hwaddr_len = NET_MAC_BYTES;
    netif->mtu = MTU_BYTES;
    netif->flags = NETIF_FLAG_BROADCAST | NETIF_FLAG_ETHARP | NETIF_FLAG_ETHERNET |
                   NETIF_FLAG_IGMP | NETIF_FLAG_MLD6;
    netif->output_ip6 = ethip6_output;
    netif->output = etharp_output;
    netif->linkoutput = transmit;
    return ERR_OK;
}

void ethernet_init(void)
{
    netif_add_noaddr(&ethernet_netif, NULL, describe, ethernet_input);
    netif_set_default(&ethernet_netif);
    netif_create_ip6_linklocal_address(&ethernet_netif, true);
    netif_set_ip6_autoconfig_enabled(&ethernet_netif, true);
}

void ethernet_note_discard(void)
{
    ethernet_frames_dropped++;
    uint64_t now_ns = timer_now_ns();
    discards_paid_ns = LWIP_MAX(discards_paid_ns, now_ns) + DISCARD_INTERVAL_NS;
    pausing = true;
}

static bool is_pausing(void)
{
    pausing = pausing && timer_now_ns() + DISCARD_BURST * DISCARD_INTERVAL_NS < discards_paid_ns;
    return pausing;
}

/* Copies the frame, so that a socket that nobody reads holds no buffer of the queue. */
static void take_in(const uint8_t *data, uint16_t len)
{
    if (!net_tcp_begin_frame(data, len)) {
        return;
    }
    struct pbuf *frame = pbuf_alloc(PBUF_RAW, len, PBUF_RAM);
    if (frame == NULL) {
        ethernet_frames_dropped++;
    } else {
        arch_copy(frame->payload, data, len);
        ethernet_input(frame, &ethernet_netif);
    }
    net_tcp_end_search();
}

static void receive(void)
{
    unsigned taken = 0;
    for (net_descriptor_t buffer; taken < config->rx.active.capacity && !is_pausing() &&
                                  net_dequeue(&config->rx.active, &buffer);
         taken++) {
        take_in(config->rx_buffers.start + buffer.io_or_offset, buffer.len);
        net_enqueue(&config->rx.free, buffer.io_or_offset, 0);
    }
    if (taken > 0 && net_queue_length(&config->rx.free) >= BUFFERS_WORTH_A_SIGNAL &&
        net_take_signal_request(&config->rx.free)) {
        microkit_notify(config->rx.channel);
    }
}

static bool buffers_came_back(void)
{
    return waiting_for_buffers && net_queue_length(&config->tx.free) > buffers_when_refused;
}

void ethernet_poll(void)
{
    if (link != config->driver_status->link) {
        link = config->driver_status->link;
        (link == NET_LINK_UP ? netif_set_link_up : netif_set_link_down)(&ethernet_netif);
        events_note();
    }
    net_cancel_signal(&config->rx.active);
    receive();
    if (buffers_came_back()) {
        waiting_for_buffers = false;
        net_cancel_signal(&config->tx.free);
        tcp_txnow();
        events_note();
    }
}

static bool take_signal_owed(void)
{
    bool owed =
        unannounced_wait || (unannounced_frames && net_take_signal_request(&config->tx.active));
    unannounced_frames = unannounced_wait = false;
    return owed;
}

void ethernet_flush(void)
{
    if (take_signal_owed()) {
        microkit_notify(config->tx.channel);
    }
}

void ethernet_flush_on_waiting(void)
{
    if (take_signal_owed()) {
        microkit_deferred_notify(config->tx.channel);
    }
}

/* Sent buffers come back only with later frames, unless the virtualiser is told of a wait. */
bool ethernet_request_signals(void)
{
    discards_paid_ns = 0; /* An app with nothing else to do has time to discard. */
    if (waiting_for_buffers) {
        unannounced_wait |= net_renew_request(&config->tx.free);
    }
    return net_request_signal(&config->rx.active) && !buffers_came_back();
}
