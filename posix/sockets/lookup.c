/* Names for an app in C, by the stack's own resolver, which also knows mDNS. */
#include <string.h>
#include <sys/socket.h>

#include "posix/threads.h"
#include "runtime/net/resolver.h"

int __lions_look_up(const char *name, int family, uint8_t address[16])
{
    uint32_t ticket = 0;
    ip_addr_t ip;
    int status;
    while ((status = net_resolve_as(family == AF_INET6 ? NET_IPV6 : NET_IPV4, name, &ticket,
                                    &ip)) == NET_LOOKUP_PENDING) {
        thread_await_event_firmly(TIME_NEVER);
    }
    if (status == 0) {
        memcpy(address, &ip.u_addr, family == AF_INET6 ? 16 : 4);
    }
    return status;
}
