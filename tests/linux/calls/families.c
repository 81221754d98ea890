/* What is particular to IPv4 or to IPv6, and names for addresses. No name needs a server. */
#include "sockets.h"

#include <netdb.h>

static const char *resolved(const char *host, const char *service, int domain, int flags)
{
    static char text[99];
    struct addrinfo hints = {.ai_family = domain, .ai_socktype = SOCK_STREAM, .ai_flags = flags};
    struct addrinfo *found = NULL;
    int result = getaddrinfo(host, service, &hints, &found);
    if (result != 0) {
        return result == EAI_NONAME ? "EAI_NONAME" : gai_strerror(result);
    }
    char name[INET6_ADDRSTRLEN] = "";
    char port[8] = "";
    getnameinfo(found->ai_addr, found->ai_addrlen, name, sizeof(name), port, sizeof(port),
                NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(text, sizeof(text), "%s port %s protocol %d", name, port, found->ai_protocol);
    freeaddrinfo(found);
    return text;
}

static void names(void)
{
    SHOW_TEXT(resolved("127.0.0.1", "80", AF_UNSPEC, 0));
    SHOW_TEXT(resolved("::1", "65535", AF_UNSPEC, 0));
    SHOW_TEXT(resolved("localhost", "8080", AF_INET, 0));
    SHOW_TEXT(resolved(NULL, "1", AF_INET, 0));
    SHOW_TEXT(resolved(NULL, "1", AF_INET, AI_PASSIVE));
    SHOW_TEXT(resolved(NULL, "1", AF_INET6, AI_PASSIVE));
    SHOW_TEXT(resolved("localhost", "1", AF_UNSPEC, AI_NUMERICHOST));
    SHOW_TEXT(resolved("127.0.0.1", "http", AF_UNSPEC, AI_NUMERICSERV));
    SHOW_TEXT(resolved(NULL, NULL, AF_UNSPEC, 0));
}

static void only_in_ipv4(void)
{
    SHOW(socket(9999, SOCK_STREAM, 0));
    SHOW(socket(AF_INET, 99, 0));
    SHOW(socket(AF_INET, SOCK_STREAM, IPPROTO_UDP));
    SHOW(socket(AF_INET, SOCK_DGRAM, IPPROTO_TCP));
    int stream = SHOW(socket(AF_INET, SOCK_STREAM, IPPROTO_TCP));
    SHOW(bind_at(stream, address_of("::1", 0)));
    SHOW(bind_at(stream, address_of("203.0.113.99", 0))); /* It is reserved for documentation. */
    SHOW(changed_option(stream, IPPROTO_IP, IP_TTL, 7));
    SHOW(changed_option(stream, IPPROTO_IP, IP_TTL, 256));
    SHOW(changed_option(stream, IPPROTO_IP, IP_TOS, 16));
    SHOW(set_option(stream, IPPROTO_IPV6, IPV6_V6ONLY, 1));
    SHOW(listen(stream, 1));
    SHOW_TEXT(host_in(name_of(stream)));
    SHOW(connect_at(socket(AF_INET, SOCK_STREAM, 0), address_of("127.0.0.1", port_of(stream))));
    SHOW_TEXT(host_in(name_of(accept(stream, NULL, NULL))));
    SHOW(changed_option(socket(AF_INET, SOCK_DGRAM, 0), SOL_SOCKET, SO_BROADCAST, 1));
}

static int on_any_address(int type, bool only_ipv6)
{
    int made = NEED(socket(AF_INET6, type, 0));
    SHOW(changed_option(made, IPPROTO_IPV6, IPV6_V6ONLY, only_ipv6));
    SHOW(bind_at(made, address_of("::", 0)));
    return made;
}

static void both_families(void)
{
    int listener = on_any_address(SOCK_STREAM, false);
    in_port_t port = port_of(listener);
    SHOW(listen(listener, 8));
    SHOW(set_option(listener, IPPROTO_IPV6, IPV6_V6ONLY, 1));
    SHOW(bind_at(socket(AF_INET, SOCK_STREAM, 0), address_of("127.0.0.1", port)));
    const char *const hosts[] = {"127.0.0.1", "::1", "::ffff:127.0.0.1"};
    for (size_t index = 0; index < COUNT(hosts); index++) {
        address_t address = address_of(hosts[index], port);
        int client = NEED(socket(address.any.sa_family, SOCK_STREAM, 0));
        set_option(client, IPPROTO_IPV6, IPV6_V6ONLY, 0);
        SHOW(connect_at(client, address));
        SHOW_TEXT(host_in(name_of(client)));
        int served = NEED(accept(listener, NULL, NULL));
        SHOW_TEXT(host_in(peer_of(served)));
        SHOW_TEXT(host_in(name_of(served)));
    }

    int receiver = on_any_address(SOCK_DGRAM, false);
    int sender = on_loopback(AF_INET, SOCK_DGRAM);
    address_t from = EMPTY_ADDRESS;
    NEED(connect_at(sender, address_of("127.0.0.1", port_of(receiver))));
    SHOW(write(sender, "four", 4));
    SHOW_READ(recvfrom(receiver, data, 99, 0, &from.any, &from.bytes));
    SHOW_TEXT(host_in(from));
    SHOW(sendto(receiver, "six", 3, 0, &from.any, from.bytes));
    SHOW_READ(read(sender, data, 99));
}

static void only_in_ipv6(void)
{
    int probe = on_any_address(SOCK_STREAM, false); /* for a port that is free in both families */
    in_port_t port = port_of(probe);
    int four = NEED(socket(AF_INET, SOCK_STREAM, 0));
    NEED(close(probe));
    NEED(bind_at(four, address_of("127.0.0.1", port)));
    int six = NEED(socket(AF_INET6, SOCK_STREAM, 0));
    SHOW(set_option(six, IPPROTO_IPV6, IPV6_V6ONLY, 1));
    SHOW(bind_at(six, address_of("127.0.0.1", 0)));
    SHOW(bind_at(six, address_of("2001:db8::1", 0))); /* It is reserved for documentation. */
    SHOW(changed_option(six, IPPROTO_IPV6, IPV6_UNICAST_HOPS, 7));
    SHOW(bind_at(six, address_of("::", port)));
    SHOW(listen(six, 1));
    SHOW(connect_to(socket(AF_INET, SOCK_STREAM, 0), four));
    int client = NEED(socket(AF_INET6, SOCK_STREAM, 0));
    NEED(set_option(client, IPPROTO_IPV6, IPV6_V6ONLY, 1));
    SHOW(connect_at(client, address_of("::ffff:127.0.0.1", port)));
}

void ipv4(void)
{
    family = AF_INET;
    tcp();
    udp();
    RUN(only_in_ipv4);
    RUN(names);
}

void ipv6(void)
{
    family = AF_INET6;
    tcp();
    udp();
    RUN(both_families);
    RUN(only_in_ipv6);
}
