/* Shared by the parts of `socket`, and by the modules that hand out sockets and addresses. */
#pragma once

#include "modules/native/module.h"

#include "micropython-port/net/socket.h"

/* Linux's numbers. */
enum {
    SOCKET_AF_INET = 2,
    SOCKET_AF_INET6 = 10,
    SOCKET_STREAM = 1,
    SOCKET_DGRAM = 2,
    SOCKET_SOL_SOCKET = 1,
    SOCKET_SO_REUSEADDR = 2,
    SOCKET_SO_TYPE = 3,
    SOCKET_SO_ERROR = 4,
    SOCKET_SO_BROADCAST = 6,
    SOCKET_SO_KEEPALIVE = 9,
    SOCKET_TCP_NODELAY = 1,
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
ip_addr_t socket_resolve(mp_obj_t host);

uint16_t socket_parse_port(mp_obj_t port);
net_address_t socket_parse_address(mp_obj_t address);
mp_obj_t socket_format_ip(const ip_addr_t *ip);
mp_obj_t socket_format_address(const net_address_t *address);

MP_DECLARE_CONST_FUN_OBJ_VAR_BETWEEN(socket_setsockopt_obj);
MP_DECLARE_CONST_FUN_OBJ_3(socket_getsockopt_obj);
