#include "sockets.h"

int family;

address_t address_of(const char *host, in_port_t port)
{
    address_t address = EMPTY_ADDRESS;
    if (strchr(host, ':') != NULL) {
        address.v6 = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = port};
        inet_pton(AF_INET6, host, &address.v6.sin6_addr);
    } else {
        address.v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = port};
        inet_pton(AF_INET, host, &address.v4.sin_addr);
        address.bytes = sizeof(address.v4);
    }
    return address;
}

address_t name_of(int socket)
{
    address_t address = EMPTY_ADDRESS;
    NEED(getsockname(socket, &address.any, &address.bytes));
    return address;
}

/* Its family is 0 if there is none, and errno says why. */
address_t peer_of(int socket)
{
    address_t address = EMPTY_ADDRESS;
    getpeername(socket, &address.any, &address.bytes);
    return address;
}

in_port_t port_of(int socket)
{
    return name_of(socket).v4.sin_port; /* It is at the same place in both families. */
}

const char *host_in(address_t address)
{
    static char text[INET6_ADDRSTRLEN];
    if (address.any.sa_family == AF_INET) {
        return inet_ntop(AF_INET, &address.v4.sin_addr, text, sizeof(text));
    }
    if (address.any.sa_family == AF_INET6) {
        return inet_ntop(AF_INET6, &address.v6.sin6_addr, text, sizeof(text));
    }
    return NULL;
}

bool is_same_address(address_t one, address_t two)
{
    return one.bytes == two.bytes && memcmp(&one.any, &two.any, one.bytes) == 0;
}

int bind_at(int socket, address_t address)
{
    return bind(socket, &address.any, address.bytes);
}

int connect_at(int socket, address_t address)
{
    return connect(socket, &address.any, address.bytes);
}

int connect_to(int socket, int other)
{
    return connect_at(socket, name_of(other));
}

int on_loopback(int domain, int type)
{
    int made = NEED(socket(domain, type, 0));
    NEED(bind_at(made, address_of(domain == AF_INET ? "127.0.0.1" : "::1", 0)));
    return made;
}

int listening(int domain)
{
    int listener = on_loopback(domain, SOCK_STREAM);
    NEED(listen(listener, 8));
    return listener;
}

int option(int socket, int level, int name)
{
    int value = -2;
    return getsockopt(socket, level, name, &value, &(socklen_t){sizeof(value)}) < 0 ? -1 : value;
}

int set_option(int socket, int level, int name, int value)
{
    return setsockopt(socket, level, name, &value, sizeof(value));
}

int changed_option(int socket, int level, int name, int value)
{
    return set_option(socket, level, name, value) < 0 ? -1 : option(socket, level, name);
}

int set_brief_timeout(int socket, int name)
{
    struct timeval moment = {.tv_usec = MOMENT_NS / 1000};
    return setsockopt(socket, SOL_SOCKET, name, &moment, sizeof(moment));
}
