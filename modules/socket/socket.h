/* Shared by the parts of `socket`, and by the modules that hand out sockets and addresses. */
#pragma once

#include "micropython-port/module.h"

#include "runtime/net/resolver.h"
#include "runtime/net/socket.h"

#define SOCKET_IPV4_BYTES 4
#define SOCKET_IPV6_BYTES 16

/* Linux's numbers. */
enum {
    SOCKET_AF_UNSPEC = 0,
    SOCKET_AF_INET = 2,
    SOCKET_AF_INET6 = 10,
    SOCKET_STREAM = 1,
    SOCKET_DGRAM = 2,
    SOCKET_IPPROTO_IP = 0,
    SOCKET_IPPROTO_IPV6 = 41,
    SOCKET_SOL_SOCKET = 1,
    SOCKET_SO_REUSEADDR = 2,
    SOCKET_SO_TYPE = 3,
    SOCKET_SO_ERROR = 4,
    SOCKET_SO_BROADCAST = 6,
    SOCKET_SO_KEEPALIVE = 9,
    SOCKET_SO_SNDBUF = 7,
    SOCKET_SO_RCVBUF = 8,
    SOCKET_SO_LINGER = 13,
    SOCKET_SO_CALLBACK = 20, /* MicroPython's own */
    SOCKET_TCP_NODELAY = 1,
    SOCKET_TCP_KEEPIDLE = 4,
    SOCKET_TCP_KEEPINTVL = 5,
    SOCKET_TCP_KEEPCNT = 6,
    SOCKET_IP_TOS = 1,
    SOCKET_IP_TTL = 2,
    SOCKET_IP_MULTICAST_TTL = 33,
    SOCKET_IP_MULTICAST_LOOP = 34,
    SOCKET_IP_ADD_MEMBERSHIP = 35,
    SOCKET_IP_DROP_MEMBERSHIP = 36,
    SOCKET_IPV6_UNICAST_HOPS = 16,
    SOCKET_IPV6_MULTICAST_HOPS = 18,
    SOCKET_IPV6_MULTICAST_LOOP = 19,
    SOCKET_IPV6_JOIN_GROUP = 20,
    SOCKET_IPV6_LEAVE_GROUP = 21,
    SOCKET_IPV6_V6ONLY = 26,
    SOCKET_MSG_PEEK = 2,
    SOCKET_MSG_DONTWAIT = 64,
    SOCKET_SHUT_RD = 0,
    SOCKET_SHUT_WR = 1,
    SOCKET_SHUT_RDWR = 2,
};

typedef struct {
    mp_obj_base_t base;
    net_socket_t *socket; /* NULL once closed */
    uint64_t timeout_ns;  /* 0 never waits; TIME_NEVER waits for good */
} socket_obj_t;

extern const mp_obj_type_t socket_type;
extern const mp_obj_type_t socket_lookup_type;

mp_obj_t socket_new(const net_kind_t *kind);

/* Raises EBADF if it is closed. */
net_socket_t *socket_of(mp_obj_t self);

/* Raises unless the system file grants the network. */
void socket_require_network(void);

/* Waits for the name server if it must. */
ip_addr_t socket_resolve(mp_obj_t host, net_family_t family);

/* Raises unless it is AF_INET or AF_INET6. */
bool socket_family_is_ipv6(mp_int_t family);

/* Has `handler(self)` scheduled when there is something to read or accept. None ends that. */
void socket_set_callback(mp_obj_t self, mp_obj_t handler);

uint16_t socket_parse_port(mp_obj_t port);
net_address_t socket_parse_address(mp_obj_t self, mp_obj_t address);
mp_obj_t socket_format_ip(const ip_addr_t *ip);
mp_obj_t socket_format_address(const net_address_t *address, bool ipv6);

MP_DECLARE_CONST_FUN_OBJ_VAR_BETWEEN(socket_setsockopt_obj);
MP_DECLARE_CONST_FUN_OBJ_VAR_BETWEEN(socket_getsockopt_obj);
MP_DECLARE_CONST_FUN_OBJ_2(socket_inet_pton_obj);
MP_DECLARE_CONST_FUN_OBJ_2(socket_inet_ntop_obj);
MP_DECLARE_CONST_FUN_OBJ_1(socket_inet_aton_obj);
MP_DECLARE_CONST_FUN_OBJ_1(socket_inet_ntoa_obj);
