#include "runtime/net/stack.h"

#include <string.h>

#include "lwip/dhcp.h"
#include "lwip/dns.h"
#include "lwip/etharp.h"
#include "lwip/init.h"
#include "lwip/prot/dhcp.h"
#include "lwip/sys.h"
#include "lwip/timeouts.h"

#include "lib/net_status.h"
#include "lib/timer.h"
#include "runtime/app.h"
#include "runtime/events.h"
#include "runtime/identity.h"
#include "runtime/net/ethernet.h"
#include "runtime/net/multicast.h"
#include "runtime/net/responder.h"
#include "runtime/net/tcp.h"

#define ADDRESS_WAIT_NS (10 * NS_PER_S)
#define FIRST_WRAP_MS 3000
#define DRAIN_PATIENCE_NS (2 * NS_PER_S)

static const app_net_config_t *const config = &app_config->net;
static bool started;
static struct dhcp dhcp;

/* It wraps every 49 days. It also does so just after each boot, so that every test crosses a wrap.
 */
u32_t sys_now(void)
{
    return (u32_t)(timer_now_ns() / NS_PER_MS - FIRST_WRAP_MS);
}

/* Each step of an IPv6 address's life also ends up here. */
static void report_address(struct netif *netif)
{
    static uint32_t reported;
    uint32_t address = lwip_ntohl(netif_ip4_addr(netif)->addr);
    if (address != reported) {
        reported = address;
        pd_report(PD_REPORT_ADDRESS, address, 0);
    }
    events_note();
}

static ip4_addr_t address_of(const uint8_t bytes[4])
{
    ip4_addr_t address;
    memcpy(&address.addr, bytes, sizeof(address.addr));
    return address;
}

static bool loopback_has_packets(void)
{
    for (const struct netif *netif = netif_list; netif != NULL; netif = netif->next) {
        if (netif->loop_first != NULL) {
            return true;
        }
    }
    return false;
}

/* lwIP cuts each of a lease's times to 65,535 ticks, so a long one would end before its renewal. */
static void renew_long_leases_early(void)
{
    dhcp.t1_renew_time = LWIP_MIN(dhcp.t1_renew_time, UINT16_MAX / 2);
    dhcp.t2_rebind_time = LWIP_MIN(dhcp.t2_rebind_time, UINT16_MAX / 8 * 7);
}

/* Frames, timers and delayed writes, as far as they are due. */
static void serve(uint64_t now_ns)
{
    ethernet_poll();
    netif_poll_all();
    net_tcp_end_batch();
    renew_long_leases_early();
    sys_check_timeouts();
    net_multicast_schedule_reports();
    net_tcp_push(now_ns);
    ethernet_flush();
}

/* Queues what was held back. */
static uint64_t prepare_to_sleep(uint64_t now_ns)
{
    net_multicast_schedule_reports();
    net_tcp_push(TIME_NEVER);
    if (loopback_has_packets() || !ethernet_request_signals()) {
        return now_ns;
    }
    return (now_ns / NS_PER_MS + sys_timeouts_sleeptime()) * NS_PER_MS;
}

static events_part_t part = {
    .poll = serve,
    .due_ns = prepare_to_sleep,
    .fall_asleep = ethernet_flush_on_waiting,
};

net_addresses_t net_configured_addresses(void)
{
    net_addresses_t addresses;
    memcpy(addresses.address, config->address, sizeof(addresses.address));
    memcpy(addresses.netmask, config->netmask, sizeof(addresses.netmask));
    memcpy(addresses.gateway, config->gateway, sizeof(addresses.gateway));
    memcpy(addresses.dns, config->dns, sizeof(addresses.dns));
    return addresses;
}

void net_use_addresses(const net_addresses_t *addresses)
{
    ip4_addr_t address = address_of(addresses->address);
    bool wants_dhcp = ip4_addr_isany_val(address);
    if (!started || (wants_dhcp && dhcp.state != DHCP_STATE_OFF)) {
        return;
    }
    dhcp_release_and_stop(&ethernet_netif);
    ip4_addr_t netmask = address_of(addresses->netmask);
    ip4_addr_t gateway = address_of(addresses->gateway);
    ip_addr_t name_server;
    ip_addr_copy_from_ip4(name_server, address_of(addresses->dns));
    netif_set_addr(&ethernet_netif, &address, &netmask, &gateway);
    dns_setserver(0, &name_server);
    if (wants_dhcp) {
        dhcp_start(&ethernet_netif);
    }
}

void net_init(void)
{
    net_addresses_t first =
        net_first_addresses != NULL ? net_first_addresses() : net_configured_addresses();
    if (!config->granted) {
        return;
    }
    net_memory_init();
    lwip_init();
    ethernet_init();
    dhcp_set_struct(&ethernet_netif, &dhcp);
    netif_set_hostname(&ethernet_netif, identity_get()->hostname);
    netif_set_up(&ethernet_netif);
    netif_set_status_callback(&ethernet_netif, report_address);
    events_register(&part);
    started = true;
    net_use_addresses(&first);
}

bool net_has_address(void)
{
    return netif_is_up(&ethernet_netif) && netif_is_link_up(&ethernet_netif) &&
           !ip4_addr_isany(netif_ip4_addr(&ethernet_netif));
}

void net_wait_for_address(void)
{
    uint64_t deadline_ns = timer_now_ns() + ADDRESS_WAIT_NS;
    while (started && !net_has_address() && !events_is_interrupted()) {
        net_link_t link = config->driver_status->link;
        if (link == NET_LINK_DOWN || timer_now_ns() >= deadline_ns) {
            pd_report(PD_REPORT_NO_ADDRESS, link == NET_LINK_UP, 0);
            return;
        }
        events_wait(deadline_ns);
    }
}

/*
 * Falls to 0 as the stack, and then the device, finish with what the app sent. Once the sockets
 * are closed, packet memory holds only what awaits an acknowledgement or an answer to ARP.
 */
static size_t outstanding(void)
{
    return net_memory_used_bytes() - net_responder_memory_bytes() +
           !ethernet_can_send(config->tx.free.capacity);
}

void net_drain(void)
{
    net_memory_watch();
    size_t least = SIZE_MAX;
    uint64_t deadline_ns = TIME_NEVER;
    for (size_t left; started && (left = outstanding()) > 0 && timer_now_ns() < deadline_ns;) {
        if (left < least) {
            least = left;
            deadline_ns = timer_now_ns() + DRAIN_PATIENCE_NS;
        }
        events_wait(deadline_ns);
    }
}
