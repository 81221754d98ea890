/* Socket addresses. An IPv6 socket knows its IPv4 peers as ::ffff:a.b.c.d, which lwIP does not. */
#include "posix/sockets/socket.h"

#include <netinet/in.h>
#include <string.h>

#include "runtime/net/address_text.h"

typedef union {
    sa_family_t family;
    struct sockaddr_in version4;
    struct sockaddr_in6 version6;
} any_address_t;

int address_read(const socket_t *socket, const void *given, socklen_t bytes, net_address_t *address)
{
    any_address_t any = {0};
    if (given == NULL || bytes < sizeof(any.version4)) {
        return given == NULL && bytes > 0 ? -EFAULT : -EINVAL;
    }
    memcpy(&any, given, MIN(bytes, sizeof(any)));
    if (any.family == AF_INET && (socket->family == AF_INET || socket->type == SOCK_DGRAM)) {
        address->ip = net_ip_from_bytes(&any.version4.sin_addr, sizeof(any.version4.sin_addr));
    } else if (socket->family == AF_INET6 && bytes < offsetof(struct sockaddr_in6, sin6_scope_id)) {
        return -EINVAL;
    } else if (socket->family == AF_INET6 && any.family == AF_INET6) {
        ip_addr_t ip = net_ip_from_bytes(&any.version6.sin6_addr, sizeof(any.version6.sin6_addr));
        address->ip = net_ip_unmapped(&ip);
    } else {
        return -EAFNOSUPPORT;
    }
    address->port = lwip_ntohs(any.version4.sin_port); /* It has the same place in both. */
    return 0;
}

int address_write(const socket_t *socket, const net_address_t *address, void *copy,
                  socklen_t *bytes)
{
    if (copy == NULL || bytes == NULL || (int)*bytes < 0) {
        return copy == NULL ? 0 : bytes == NULL ? -EFAULT : -EINVAL;
    }
    any_address_t any;
    memset(&any, 0, sizeof(any));
    any.family = socket->family;
    size_t whole_bytes = sizeof(any.family);
    if (socket->family == AF_INET) {
        any.version4.sin_port = lwip_htons(address->port);
        any.version4.sin_addr.s_addr = ip_2_ip4(&address->ip)->addr;
        whole_bytes = sizeof(any.version4);
    } else if (socket->family == AF_INET6) {
        ip_addr_t ip =
            IP_IS_ANY_TYPE_VAL(address->ip) ? *IP6_ADDR_ANY : net_ip_mapped(&address->ip);
        any.version6.sin6_port = lwip_htons(address->port);
        memcpy(&any.version6.sin6_addr, ip_2_ip6(&ip)->addr, sizeof(any.version6.sin6_addr));
        any.version6.sin6_scope_id = ip6_addr_zone(ip_2_ip6(&ip));
        whole_bytes = sizeof(any.version6);
    }
    memcpy(copy, &any, MIN(*bytes, whole_bytes));
    *bytes = whole_bytes;
    return 0;
}
