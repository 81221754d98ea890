/*
 * Sockets over lwIP's raw API. None of this blocks, or touches the program's heap.
 *
 * A function that can fail returns a negative errno. -EAGAIN means: try again after an event.
 */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <sys/types.h>

#include "lwip/ip.h"
#include "lwip/pbuf.h"

#include "runtime/net/options.h"

/* The same values as poll()'s. */
#define NET_READABLE 0x01U
#define NET_WRITABLE 0x04U
#define NET_FAILED 0x08U
#define NET_HUNG_UP 0x10U

typedef struct {
    ip_addr_t ip;
    uint16_t port;
} net_address_t;

/* What TCP, UDP and raw frames each do in their own way. NULL where a kind cannot. */
typedef struct {
    int (*open)(net_socket_t *socket);
    void (*close)(net_socket_t *socket);
    int (*bind)(net_socket_t *socket, const net_address_t *local);
    int (*connect)(net_socket_t *socket, const net_address_t *peer);
    ssize_t (*send)(net_socket_t *socket, const void *data, size_t bytes, const net_address_t *to);
    ssize_t (*receive)(net_socket_t *socket, void *data, size_t bytes, bool peek,
                       net_address_t *from);
    unsigned (*readiness)(net_socket_t *socket);
} net_kind_t;

typedef enum {
    NET_NEW,
    NET_LISTENING,
    NET_CONNECTING,
    NET_CONNECTED,
    NET_ENDED,
} net_state_t;

/* For an owner of many sockets, to learn which one has news. lwIP is running when it is told. */
typedef struct net_watcher {
    void (*tell)(struct net_watcher *watcher);
} net_watcher_t;

struct net_socket {
    const net_kind_t *kind; /* NULL while the socket is free */
    union {
        struct ip_pcb *ip;
        struct tcp_pcb *tcp;
        struct udp_pcb *udp;
    } pcb;
    net_address_t local;
    net_address_t peer;
    net_state_t state;
    int error; /* reported once */
    bool ipv6; /* Its family. Addresses of IPv4 peers are kept as such all the same. */
    net_options_t options;
    net_watcher_t *watcher;
    union {
        struct {
            struct pbuf *first, *last;
            uint16_t consumed_bytes; /* of the first */
            bool peer_finished, finished;
            net_socket_t *next_unaccepted; /* a listener heads the list of its own */
        } stream;
        struct {
            struct net_datagram *first, *last;
            unsigned count;
        } datagrams;
    };
};

static inline void net_socket_tell(net_socket_t *socket)
{
    if (socket->watcher != NULL) {
        socket->watcher->tell(socket->watcher);
    }
}

extern const net_kind_t net_tcp, net_udp, net_raw;

/* A free socket with no protocol behind it yet, or NULL. */
net_socket_t *net_socket_take(const net_kind_t *kind);

int net_socket_open(const net_kind_t *kind, net_socket_t **socket);
void net_socket_close(net_socket_t *socket);

/* A TCP or UDP socket opens for IPv4 alone. Call this before any other use. */
void net_socket_use_ipv6(net_socket_t *socket);

/* True at most once for every few sockets taken, while nearly all are. */
bool net_sockets_are_running_out(void);

/* For a walk over the open sockets, starting from NULL. */
net_socket_t *net_socket_next(net_socket_t *previous);

unsigned net_socket_count(void);
int net_socket_number(const net_socket_t *socket);
int net_socket_take_error(net_socket_t *socket);

/* The size of the datagram that would be received next, or 0. */
size_t net_datagram_next_bytes(const net_socket_t *socket);

/* 0 or a negative errno. */
int net_result(err_t result);

/* What lwIP must bind to, for the socket to hear the families that it should. */
const ip_addr_t *net_socket_binding(const net_socket_t *socket, const ip_addr_t *ip);

/* As on Linux, the wildcard as a destination means this host. */
const ip_addr_t *net_destination(const ip_addr_t *ip);

/* Whether the address is the wildcard or one of the app's own. */
bool net_address_is_local(const ip_addr_t *ip);
