/*
 * What the subjects of the network share. All that they send goes over loopback, to a port that the
 * program itself holds. Delivery takes time even there, so they wait for it before they look.
 */
#pragma once

#include "calls.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

typedef struct {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    };
    socklen_t bytes;
} address_t;

#define EMPTY_ADDRESS ((address_t){.bytes = sizeof(struct sockaddr_in6)})

extern int family; /* of the cases of TCP and UDP */

address_t address_of(const char *host, in_port_t port);
address_t name_of(int socket);
address_t peer_of(int socket);
in_port_t port_of(int socket);
const char *host_in(address_t address);
bool is_same_address(address_t one, address_t two);

int bind_at(int socket, address_t address);
int connect_at(int socket, address_t address);
int connect_to(int socket, int other);
int on_loopback(int domain, int type);
int listening(int domain);

int option(int socket, int level, int name);
int set_option(int socket, int level, int name, int value);
int changed_option(int socket, int level, int name, int value); /* as it then reads */
int set_brief_timeout(int socket, int name);

void tcp(void);
void udp(void);
