/* Socket options: those that the stack heeds, and those that are only kept to be read back. */
#include "posix/sockets/socket.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>

#include "lwip/tcp.h"

#include "posix/clocks.h"
#include "runtime/net/address_text.h"
#include "runtime/net/multicast.h"

#define KEPT (-1)
#define HEEDED(member) offsetof(net_options_t, member)
#define FLAG 0, 1
#define ANY INT32_MIN, INT32_MAX
#define CONGESTION "reno"
#define CONGESTION_BYTES 16

typedef struct {
    int level, name;
    int offset; /* in net_options_t, or KEPT */
    int32_t least, most;
    int32_t first; /* of one that is kept */
} option_t;

/* Those that are kept come first. The stack always acts as if TCP_NODELAY were set. */
static const option_t options[] = {
    {IPPROTO_TCP, TCP_CORK, KEPT, FLAG, 0}, /* A web server sets it twice for each reply. */
    {IPPROTO_TCP, TCP_NODELAY, KEPT, FLAG, 0},
    {SOL_SOCKET, SO_REUSEADDR, KEPT, FLAG, 0},
    {SOL_SOCKET, SO_REUSEPORT, KEPT, FLAG, 0},
    {SOL_SOCKET, SO_SNDBUF, KEPT, ANY, TCP_SND_BUF},
    {SOL_SOCKET, SO_RCVBUF, KEPT, ANY, TCP_WND},
    {SOL_SOCKET, SO_PRIORITY, KEPT, ANY, 0},
    {SOL_SOCKET, SO_RCVLOWAT, KEPT, ANY, 1},
    {SOL_SOCKET, SO_OOBINLINE, KEPT, FLAG, 0},
    {SOL_SOCKET, SO_MAX_PACING_RATE, KEPT, ANY, -1},
    {IPPROTO_TCP, TCP_MAXSEG, KEPT, ANY, TCP_MSS},
    {IPPROTO_TCP, TCP_DEFER_ACCEPT, KEPT, ANY, 0},
    {IPPROTO_TCP, TCP_QUICKACK, KEPT, FLAG, 1},
    {IPPROTO_TCP, TCP_USER_TIMEOUT, KEPT, 0, INT32_MAX, 0},
    {IPPROTO_TCP, TCP_FASTOPEN, KEPT, 0, INT32_MAX, 0},
    {IPPROTO_TCP, TCP_NOTSENT_LOWAT, KEPT, ANY, 0},
    {IPPROTO_IP, IP_RECVERR, KEPT, FLAG, 0},
    {IPPROTO_IP, IP_MTU_DISCOVER, KEPT, IP_PMTUDISC_DONT, IP_PMTUDISC_OMIT, IP_PMTUDISC_WANT},
    {IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, KEPT, FLAG, 0},
    {IPPROTO_IPV6, IPV6_RECVERR, KEPT, FLAG, 0},
    {IPPROTO_IPV6, IPV6_MTU_DISCOVER, KEPT, IP_PMTUDISC_DONT, IP_PMTUDISC_OMIT, IP_PMTUDISC_WANT},
    {SOL_SOCKET, SO_BROADCAST, HEEDED(broadcast), FLAG, 0},
    {SOL_SOCKET, SO_KEEPALIVE, HEEDED(keep_alive), FLAG, 0},
    {IPPROTO_TCP, TCP_KEEPIDLE, HEEDED(keep_idle_s), 1, INT16_MAX, 0},
    {IPPROTO_TCP, TCP_KEEPINTVL, HEEDED(keep_interval_s), 1, INT16_MAX, 0},
    {IPPROTO_TCP, TCP_KEEPCNT, HEEDED(keep_count), 1, INT8_MAX, 0},
    {IPPROTO_IP, IP_TTL, HEEDED(ttl), 1, UINT8_MAX, 0},
    {IPPROTO_IP, IP_TOS, HEEDED(type_of_service), 0, UINT8_MAX, 0},
    {IPPROTO_IP, IP_MULTICAST_TTL, HEEDED(multicast_ttl), 0, UINT8_MAX, 0},
    {IPPROTO_IP, IP_MULTICAST_LOOP, HEEDED(multicast_loop), FLAG, 0},
    {IPPROTO_IPV6, IPV6_V6ONLY, HEEDED(ipv6_only), FLAG, 0},
    {IPPROTO_IPV6, IPV6_UNICAST_HOPS, HEEDED(ttl), 0, UINT8_MAX, 0},
    {IPPROTO_IPV6, IPV6_TCLASS, HEEDED(type_of_service), 0, UINT8_MAX, 0},
    {IPPROTO_IPV6, IPV6_MULTICAST_HOPS, HEEDED(multicast_ttl), 0, UINT8_MAX, 0},
    {IPPROTO_IPV6, IPV6_MULTICAST_LOOP, HEEDED(multicast_loop), FLAG, 0},
};

static bool has_level(const socket_t *socket, int level)
{
    return level == SOL_SOCKET || (level == IPPROTO_IPV6 && socket->family == AF_INET6) ||
           (socket->net != NULL &&
            (level == IPPROTO_IP || (level == IPPROTO_TCP && socket->type == SOCK_STREAM)));
}

static const option_t *find(const socket_t *socket, int level, int name)
{
    for (const option_t *option = options; option < options + ARRAY_SIZE(options); option++) {
        if (option->level == level && option->name == name) {
            return option->offset == KEPT || socket->net != NULL ? option : NULL;
        }
    }
    return NULL;
}

static int32_t *place_of(socket_t *socket, const option_t *option)
{
    if (option->offset != KEPT) {
        return (int32_t *)((uint8_t *)&socket->net->options + option->offset);
    }
    size_t index = option - options;
    if (!(socket->given_options >> index & 1)) {
        socket->given_options |= 1U << index;
        socket->kept_options[index] = option->first;
    }
    return &socket->kept_options[index];
}

static int set_number(socket_t *socket, const option_t *option, const void *given, socklen_t bytes)
{
    int32_t value;
    if (bytes >= sizeof(value)) {
        memcpy(&value, given, sizeof(value));
    } else if (bytes > 0 && option->level == IPPROTO_IP) {
        value = *(const uint8_t *)given;
    } else {
        return -EINVAL;
    }
    value = option->least == 0 && option->most == 1 ? value != 0 : value;
    if (value < option->least || value > option->most) {
        return -EINVAL;
    }
    if (option->offset == HEEDED(ipv6_only) && socket->net->local.port != 0) {
        return -EINVAL; /* The binding has settled it. */
    }
    bool is_general = option->level == SOL_SOCKET;
    if (is_general && (option->name == SO_SNDBUF || option->name == SO_RCVBUF)) {
        value = (int32_t)MIN((uint32_t)value, INT32_MAX / 2) * 2; /* as Linux reports it */
    }
    *place_of(socket, option) = value;
    /* TCP has it always, and refuses a second listener all the same. */
    bool is_reuse = is_general && socket->type == SOCK_DGRAM &&
                    (option->name == SO_REUSEADDR || option->name == SO_REUSEPORT);
    if (socket->net != NULL && (is_reuse || option->offset != KEPT)) {
        if (is_reuse) {
            socket->net->options.reuse_address = value;
        }
        net_options_apply(socket->net);
    }
    return 0;
}

static int set_timeout(uint64_t *timeout_ns, const void *given, socklen_t bytes)
{
    struct timeval time;
    if (bytes < sizeof(time)) {
        return -EINVAL;
    }
    memcpy(&time, given, sizeof(time));
    return ns_of_timeval(&time, timeout_ns) < 0 ? -EDOM : 0;
}

static int set_linger(net_socket_t *net, const void *given, socklen_t bytes)
{
    struct linger linger;
    if (bytes < sizeof(linger)) {
        return -EINVAL;
    }
    memcpy(&linger, given, sizeof(linger));
    if (net != NULL) {
        net->options.linger = linger.l_onoff != 0;
        net->options.linger_s = linger.l_linger;
    }
    return 0;
}

/* Each request starts with the group. There is only one interface to name after it. */
static int set_membership(const socket_t *socket, bool joins, size_t group_bytes, const void *given,
                          socklen_t bytes)
{
    if (socket->type != SOCK_DGRAM || bytes < group_bytes + sizeof(uint32_t)) {
        return socket->type != SOCK_DGRAM ? -EPROTO : -EINVAL;
    }
    ip_addr_t group = net_ip_from_bytes(given, group_bytes);
    return joins ? net_multicast_join(socket->net, &group)
                 : net_multicast_leave(socket->net, &group);
}

#define KEY(level, name) ((int64_t)(level) << 32 | (uint32_t)(name))

static long sys_setsockopt(int number, int level, int name, const void *given, socklen_t bytes)
{
    file_t *file = descriptor_at(number);
    socket_t *socket = (socket_t *)file;
    int result = socket_check(file);
    if (result < 0 || !has_level(socket, level)) {
        return result < 0 ? result : socket->net == NULL ? -EOPNOTSUPP : -ENOPROTOOPT;
    }
    switch (KEY(level, name)) {
    case KEY(SOL_SOCKET, SO_RCVTIMEO):
        return set_timeout(&file->read_timeout_ns, given, bytes);
    case KEY(SOL_SOCKET, SO_SNDTIMEO):
        return set_timeout(&file->write_timeout_ns, given, bytes);
    case KEY(SOL_SOCKET, SO_LINGER):
        return set_linger(socket->net, given, bytes);
    case KEY(IPPROTO_TCP, TCP_CONGESTION):
        return bytes >= strlen(CONGESTION) && strncmp(given, CONGESTION, bytes) == 0 ? 0 : -ENOENT;
    case KEY(IPPROTO_IP, IP_ADD_MEMBERSHIP):
    case KEY(IPPROTO_IP, IP_DROP_MEMBERSHIP):
        return set_membership(socket, name == IP_ADD_MEMBERSHIP, sizeof(struct in_addr), given,
                              bytes);
    case KEY(IPPROTO_IPV6, IPV6_JOIN_GROUP):
    case KEY(IPPROTO_IPV6, IPV6_LEAVE_GROUP):
        return set_membership(socket, name == IPV6_JOIN_GROUP, sizeof(struct in6_addr), given,
                              bytes);
    case KEY(IPPROTO_IP, IP_MULTICAST_IF):
    case KEY(IPPROTO_IPV6, IPV6_MULTICAST_IF):
        return 0;
    default: {
        const option_t *option = find(socket, level, name);
        return option == NULL ? -ENOPROTOOPT : set_number(socket, option, given, bytes);
    }
    }
}
SYSTEM_CALL(setsockopt, sys_setsockopt, 5)

static int give(void *copy, socklen_t *room, const void *value, size_t bytes)
{
    *room = MIN(*room, bytes);
    memcpy(copy, value, *room);
    return 0;
}

static int give_number(void *copy, socklen_t *room, int32_t value)
{
    return give(copy, room, &value, sizeof(value));
}

static int give_timeout(void *copy, socklen_t *room, uint64_t timeout_ns)
{
    struct timeval time = timeval_of(timeout_ns);
    return give(copy, room, &time, sizeof(time));
}

static int give_tcp_info(void *copy, socklen_t *room, const net_socket_t *net)
{
    static const uint8_t states[] = {[NET_NEW] = TCP_CLOSE,
                                     [NET_LISTENING] = TCP_LISTEN,
                                     [NET_CONNECTING] = TCP_SYN_SENT,
                                     [NET_CONNECTED] = TCP_ESTABLISHED,
                                     [NET_ENDED] = TCP_CLOSE};
    struct tcp_info info = {.tcpi_state = states[net->state]};
    if (net->state == NET_CONNECTED) {
        const struct tcp_pcb *pcb = net->pcb.tcp;
        info.tcpi_state = net->stream.peer_finished ? TCP_CLOSE_WAIT : TCP_ESTABLISHED;
        info.tcpi_snd_mss = info.tcpi_rcv_mss = pcb->mss;
        info.tcpi_snd_cwnd = pcb->cwnd / pcb->mss;
        info.tcpi_snd_wnd = pcb->snd_wnd;
    }
    return give(copy, room, &info, sizeof(info));
}

static long sys_getsockopt(int number, int level, int name, void *copy, socklen_t *room)
{
    file_t *file = descriptor_at(number);
    socket_t *socket = (socket_t *)file;
    int result = socket_check(file);
    if (result < 0 || (int)*room < 0 || !has_level(socket, level)) {
        return result < 0 ? result : (int)*room < 0 ? -EINVAL : -EOPNOTSUPP;
    }
    net_socket_t *net = socket->net;
    const net_options_t *heeded = net != NULL ? &net->options : &net_default_options;
    int protocol = socket->type == SOCK_STREAM ? IPPROTO_TCP : IPPROTO_UDP;
    switch (KEY(level, name)) {
    case KEY(SOL_SOCKET, SO_ERROR):
        return give_number(copy, room, net != NULL ? net_socket_take_error(net) : 0);
    case KEY(SOL_SOCKET, SO_TYPE):
        return give_number(copy, room, socket->type);
    case KEY(SOL_SOCKET, SO_DOMAIN):
        return give_number(copy, room, socket->family);
    case KEY(SOL_SOCKET, SO_PROTOCOL):
        return give_number(copy, room, net != NULL ? protocol : 0);
    case KEY(SOL_SOCKET, SO_ACCEPTCONN):
        return give_number(copy, room, net != NULL && net->state == NET_LISTENING);
    case KEY(SOL_SOCKET, SO_RCVTIMEO):
        return give_timeout(copy, room, file->read_timeout_ns);
    case KEY(SOL_SOCKET, SO_SNDTIMEO):
        return give_timeout(copy, room, file->write_timeout_ns);
    case KEY(SOL_SOCKET, SO_LINGER):
        return give(copy, room, &(struct linger){heeded->linger, heeded->linger_s},
                    sizeof(struct linger));
    case KEY(IPPROTO_TCP, TCP_CONGESTION):
        return give(copy, room, (const char[CONGESTION_BYTES]){CONGESTION}, CONGESTION_BYTES);
    case KEY(IPPROTO_TCP, TCP_INFO):
        return net == NULL ? -EOPNOTSUPP : give_tcp_info(copy, room, net);
    default: {
        const option_t *option = find(socket, level, name);
        return option == NULL ? -ENOPROTOOPT : give_number(copy, room, *place_of(socket, option));
    }
    }
}
SYSTEM_CALL(getsockopt, sys_getsockopt, 5)
