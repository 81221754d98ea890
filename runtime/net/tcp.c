#include "runtime/net/tcp.h"

#include <string.h>

#include "lwip/tcp.h"

#include "lib/pd.h"
#include "lib/timer.h"
#include "runtime/events.h"
#include "runtime/net/hooks.h"

#define HOLD_BACK_NS (2 * NS_PER_MS)
#define SEGMENTS_PER_ACKNOWLEDGEMENT 16

/* asyncio asks for 5, which a browser alone overflows; and a dropped SYN costs it a second. */
#define BACKLOG_MIN 128
#define BACKLOG_MAX 255

static uint64_t push_due_ns = TIME_NEVER;
static net_socket_t *unpushed[32];
static unsigned unpushed_count;

static void announce(net_socket_t *socket)
{
    events_note();
    net_socket_tell(socket);
}

static void detach(net_socket_t *socket)
{
    tcp_arg(socket->pcb.tcp, NULL);
    tcp_recv(socket->pcb.tcp, NULL);
    tcp_sent(socket->pcb.tcp, NULL);
    tcp_err(socket->pcb.tcp, NULL);
    tcp_poll(socket->pcb.tcp, NULL, 0);
    socket->pcb.tcp = NULL;
    socket->state = NET_ENDED;
}

/* lwIP frees a connection in TIME_WAIT without a word, so let go before it gets there. */
static void detach_if_both_finished(net_socket_t *socket)
{
    if (socket->stream.finished && socket->stream.peer_finished) {
        struct tcp_pcb *pcb = socket->pcb.tcp;
        detach(socket);
        net_tcp_linger(pcb);
    }
}

static err_t on_received(void *argument, struct tcp_pcb *pcb, struct pbuf *data, err_t result)
{
    (void)pcb;
    (void)result;
    net_socket_t *socket = argument;
    announce(socket);
    if (data == NULL) {
        socket->stream.peer_finished = true;
        detach_if_both_finished(socket);
        return ERR_OK;
    }
    /* A plain list: pbuf_cat would walk it all to keep totals that nobody reads. */
    *(socket->stream.first == NULL ? &socket->stream.first : &socket->stream.last->next) = data;
    for (socket->stream.last = data; socket->stream.last->next != NULL;) {
        socket->stream.last = socket->stream.last->next;
    }
    return ERR_OK;
}

static bool can_write(const net_socket_t *socket)
{
    const struct tcp_pcb *pcb = socket->pcb.tcp;
    /* When memory is low, each connection may still have one segment under way. */
    if (pcb->snd_queuelen == 0) {
        return true;
    }
    /* What lies beyond the peer's window stays here for as long as the peer does not read. */
    net_memory_level_t level = net_memory_level();
    bool may_queue = level == NET_MEMORY_PLENTY ||
                     (level == NET_MEMORY_BUSY && pcb->snd_lbb - pcb->lastack < pcb->snd_wnd);
    return may_queue && tcp_sndbuf(pcb) >= TCP_MSS && pcb->snd_queuelen < TCP_SND_QUEUELEN - 1;
}

static err_t on_acknowledged(void *argument, struct tcp_pcb *pcb, u16_t bytes)
{
    (void)pcb;
    (void)bytes;
    announce(argument);
    return ERR_OK;
}

static err_t on_time_to_retry(void *argument, struct tcp_pcb *pcb)
{
    tcp_poll(pcb, NULL, 0);
    announce(argument);
    return ERR_OK;
}

/* lwIP has already freed the connection. */
static void on_failed(void *argument, err_t cause)
{
    net_socket_t *socket = argument;
    if (cause == ERR_RST) {
        socket->error = socket->state == NET_CONNECTING ? ECONNREFUSED : ECONNRESET;
    } else {
        socket->error = cause == ERR_CLSD ? 0 : ETIMEDOUT;
    }
    socket->pcb.tcp = NULL;
    socket->state = NET_ENDED;
    announce(socket);
}

static void attach(net_socket_t *socket, struct tcp_pcb *pcb)
{
    socket->pcb.tcp = pcb;
    tcp_arg(pcb, socket);
    tcp_recv(pcb, on_received);
    tcp_sent(pcb, on_acknowledged);
    tcp_err(pcb, on_failed);
    tcp_nagle_disable(pcb);
}

static err_t on_connected(void *argument, struct tcp_pcb *pcb, err_t result)
{
    (void)result;
    net_socket_t *socket = argument;
    socket->state = NET_CONNECTED;
    socket->local = (net_address_t){pcb->local_ip, pcb->local_port};
    socket->peer = (net_address_t){pcb->remote_ip, pcb->remote_port};
    announce(socket);
    return ERR_OK;
}

/* The connection gets its socket at once, so that data which comes before accept() has a place. */
static err_t on_incoming(void *argument, struct tcp_pcb *pcb, err_t result)
{
    net_socket_t *socket = result == ERR_OK ? net_socket_take(&net_tcp) : NULL;
    if (socket == NULL) {
        return ERR_MEM;
    }
    net_socket_t *last = argument;
    socket->ipv6 = last->ipv6;
    socket->options = last->options;
    attach(socket, pcb);
    net_options_apply(socket);
    tcp_backlog_delayed(pcb);
    while (last->stream.next_unaccepted != NULL) {
        last = last->stream.next_unaccepted;
    }
    last->stream.next_unaccepted = socket;
    net_socket_tell(argument);
    return on_connected(socket, pcb, ERR_OK);
}

/*
 * lwIP acknowledges every second segment. For one connection in each batch of frames, a single
 * acknowledgement stands for many, as it does on a host whose device merges segments.
 */
static struct {
    net_socket_t *socket;
    unsigned segments;
} owed;

static void put_off_acknowledgement(struct tcp_pcb *pcb)
{
    if (owed.socket == NULL || owed.socket == pcb->callback_arg) {
        owed.socket = pcb->callback_arg;
        if (++owed.segments % SEGMENTS_PER_ACKNOWLEDGEMENT != 0) {
            tcp_clear_flags(pcb, TF_ACK_DELAY);
        }
    }
}

void net_tcp_end_batch(void)
{
    if (owed.socket != NULL && owed.socket->state == NET_CONNECTED) {
        tcp_set_flags(owed.socket->pcb.tcp, TF_ACK_NOW);
        tcp_output(owed.socket->pcb.tcp);
    }
    owed.socket = NULL;
    owed.segments = 0;
}

/* When memory is scarce, data is let in only if it is next in line for a reader who has none. */
err_t net_tcp_admit(struct tcp_pcb *pcb, u32_t sequence, const struct pbuf *data)
{
    net_tcp_end_search();
    if (data->tot_len == 0 || pcb->state == LISTEN || pcb->recv != on_received) {
        return ERR_OK;
    }
    if (net_memory_level() != NET_MEMORY_SCARCE) {
        if (pcb->flags & TF_ACK_DELAY && sequence == pcb->rcv_nxt && pcb->ooseq == NULL) {
            put_off_acknowledgement(pcb);
        }
        return ERR_OK;
    }
    const net_socket_t *socket = pcb->callback_arg;
    return socket->stream.first == NULL && (s32_t)(sequence - pcb->rcv_nxt) <= 0 ? ERR_OK : ERR_MEM;
}

static int stream_open(net_socket_t *socket)
{
    struct tcp_pcb *pcb = tcp_new_ip_type(IPADDR_TYPE_V4);
    if (pcb == NULL) {
        return -ENOBUFS;
    }
    /* Else the port of a program that was reset would be taken for two minutes. A second listener
     * on one port is still refused. */
    socket->options.reuse_address = true;
    attach(socket, pcb);
    return 0;
}

static bool overlap(const ip_addr_t *one, const ip_addr_t *other)
{
    if (IP_GET_TYPE(one) != IP_GET_TYPE(other)) {
        return IP_IS_ANY_TYPE_VAL(*one) || IP_IS_ANY_TYPE_VAL(*other);
    }
    return ip_addr_isany(one) || ip_addr_isany(other) || ip_addr_eq(one, other);
}

static bool has_listener(const ip_addr_t *ip, uint16_t port)
{
    for (net_socket_t *other = NULL; (other = net_socket_next(other)) != NULL;) {
        if (other->state == NET_LISTENING && other->local.port == port &&
            overlap(ip, &other->local.ip)) {
            return true;
        }
    }
    return false;
}

static int stream_bind(net_socket_t *socket, const net_address_t *local)
{
    if (socket->state != NET_NEW || socket->local.port != 0) {
        return -EINVAL;
    }
    if (!net_address_is_local(&local->ip)) {
        return -EADDRNOTAVAIL;
    }
    const ip_addr_t *ip = net_socket_binding(socket, &local->ip);
    if (has_listener(ip, local->port)) {
        return -EADDRINUSE;
    }
    int result = net_result(tcp_bind(socket->pcb.tcp, ip, local->port));
    socket->local = (net_address_t){socket->pcb.tcp->local_ip, socket->pcb.tcp->local_port};
    return result;
}

int net_tcp_listen(net_socket_t *socket, int backlog)
{
    if (socket->state == NET_LISTENING) {
        return 0;
    }
    if (socket->state != NET_NEW) {
        return -EINVAL;
    }
    if (socket->local.port == 0) {
        stream_bind(socket, &(net_address_t){socket->ipv6 ? *IP6_ADDR_ANY : *IP4_ADDR_ANY, 0});
    }
    if (has_listener(&socket->local.ip, socket->local.port)) {
        return -EADDRINUSE;
    }
    err_t result;
    struct tcp_pcb *listener = tcp_listen_with_backlog_and_err(
        socket->pcb.tcp, LWIP_MIN(LWIP_MAX(backlog, BACKLOG_MIN), BACKLOG_MAX), &result);
    if (listener == NULL) {
        return net_result(result);
    }
    tcp_accept(listener, on_incoming);
    net_tcp_remember_visitors(listener);
    socket->pcb.tcp = listener;
    socket->state = NET_LISTENING;
    pd_report(PD_REPORT_LISTEN, IP_PROTO_TCP, socket->local.port);
    return 0;
}

int net_tcp_accept(net_socket_t *listener, net_socket_t **connection)
{
    if (listener->state != NET_LISTENING) {
        return -EINVAL;
    }
    net_socket_t *socket = listener->stream.next_unaccepted;
    if (socket == NULL) {
        return -EAGAIN;
    }
    listener->stream.next_unaccepted = socket->stream.next_unaccepted;
    socket->stream.next_unaccepted = NULL;
    if (socket->pcb.tcp != NULL) {
        tcp_backlog_accepted(socket->pcb.tcp);
    }
    *connection = socket;
    return 0;
}

static int stream_connect(net_socket_t *socket, const net_address_t *peer)
{
    switch (socket->state) {
    case NET_NEW:
        break;
    case NET_CONNECTING:
        return -EALREADY;
    case NET_ENDED:
        return socket->error != 0 ? -net_socket_take_error(socket) : -ECONNABORTED;
    default:
        return -EISCONN;
    }
    const ip_addr_t *ip = net_destination(&peer->ip);
    const ip_addr_t *local_ip = &socket->pcb.tcp->local_ip;
    if (!IP_IS_ANY_TYPE_VAL(*local_ip) && IP_GET_TYPE(local_ip) != IP_GET_TYPE(ip)) {
        return -ENETUNREACH;
    }
    int result = net_result(tcp_connect(socket->pcb.tcp, ip, peer->port, on_connected));
    if (result < 0) {
        return result;
    }
    net_tcp_remember(socket->pcb.tcp);
    socket->state = NET_CONNECTING;
    return -EINPROGRESS;
}

/* Why the stream cannot be used now, or 0. */
static int obstacle(net_socket_t *socket)
{
    if (socket->state == NET_CONNECTING) {
        return -EAGAIN;
    }
    if (socket->state == NET_NEW || socket->state == NET_LISTENING) {
        return -ENOTCONN;
    }
    return -net_socket_take_error(socket);
}

void net_tcp_push(uint64_t now_ns)
{
    if (now_ns < push_due_ns) {
        return;
    }
    push_due_ns = TIME_NEVER;
    for (unsigned index = 0; index < unpushed_count; index++) {
        /* It may have been closed since, and even opened again. */
        const net_socket_t *socket = unpushed[index];
        if (socket->kind == &net_tcp && socket->state == NET_CONNECTED) {
            tcp_output(socket->pcb.tcp);
        }
    }
    unpushed_count = 0;
}

static void hold_back(net_socket_t *socket)
{
    if (unpushed_count > 0 && unpushed[unpushed_count - 1] == socket) {
        return;
    }
    if (unpushed_count == LWIP_ARRAYSIZE(unpushed)) {
        net_tcp_push(TIME_NEVER);
    }
    if (unpushed_count == 0) {
        push_due_ns = timer_now_ns() + HOLD_BACK_NS;
    }
    unpushed[unpushed_count++] = socket;
}

static ssize_t stream_send(net_socket_t *socket, const void *data, size_t bytes,
                           const net_address_t *to)
{
    (void)to;
    int error = obstacle(socket);
    if (error != 0) {
        return error == -ENOTCONN ? -EPIPE : error; /* as on Linux */
    }
    if (socket->state == NET_ENDED || socket->stream.finished) {
        return -EPIPE;
    }
    size_t written = 0;
    while (written < bytes && can_write(socket)) {
        u16_t count = LWIP_MIN(bytes - written, TCP_MSS);
        u8_t more = written + count < bytes ? TCP_WRITE_FLAG_MORE : 0;
        if (tcp_write(socket->pcb.tcp, (const uint8_t *)data + written, count,
                      TCP_WRITE_FLAG_COPY | more) != ERR_OK) {
            break;
        }
        written += count;
    }
    if (written < bytes && socket->pcb.tcp->snd_queuelen == 0) {
        tcp_poll(socket->pcb.tcp, on_time_to_retry, 1); /* No acknowledgement is on its way. */
    }
    if (written == 0) {
        return bytes == 0 ? 0 : -EAGAIN;
    }
    hold_back(socket);
    return (ssize_t)written;
}

static size_t copy_unread(const net_socket_t *socket, uint8_t *data, size_t bytes)
{
    size_t copied = 0;
    size_t skip = socket->stream.consumed_bytes;
    for (const struct pbuf *piece = socket->stream.first; piece != NULL && copied < bytes;
         piece = piece->next, skip = 0) {
        size_t count = LWIP_MIN(piece->len - skip, bytes - copied);
        arch_copy(data + copied, (const uint8_t *)piece->payload + skip, count);
        copied += count;
    }
    return copied;
}

size_t net_tcp_unread_bytes(const net_socket_t *socket)
{
    size_t bytes = 0;
    for (const struct pbuf *piece = socket->stream.first; piece != NULL; piece = piece->next) {
        bytes += piece->len;
    }
    return bytes - socket->stream.consumed_bytes;
}

/* Frees up to `bytes` of what was received, and opens the window by as much. */
static void consume(net_socket_t *socket, size_t bytes)
{
    size_t left = socket->stream.consumed_bytes + bytes;
    u16_t freed_bytes = 0;
    while (socket->stream.first != NULL && left >= socket->stream.first->len) {
        struct pbuf *piece = socket->stream.first;
        socket->stream.first = piece->next;
        left -= piece->len;
        freed_bytes += piece->len;
        piece->next = NULL;
        pbuf_free(piece);
    }
    socket->stream.consumed_bytes = left;
    if (freed_bytes > 0 && socket->pcb.tcp != NULL) {
        tcp_recved(socket->pcb.tcp, freed_bytes);
    }
}

static ssize_t stream_receive(net_socket_t *socket, void *data, size_t bytes, bool peek,
                              net_address_t *from)
{
    *from = socket->peer;
    if (socket->stream.first != NULL) {
        size_t copied = copy_unread(socket, data, bytes);
        consume(socket, peek ? 0 : copied);
        return (ssize_t)copied;
    }
    int error = socket->stream.peer_finished ? 0 : obstacle(socket);
    if (error != 0) {
        return error;
    }
    return socket->stream.peer_finished || socket->state == NET_ENDED || bytes == 0 ? 0 : -EAGAIN;
}

int net_tcp_finish(net_socket_t *socket)
{
    if (socket->state != NET_CONNECTED) {
        return -ENOTCONN;
    }
    if (!socket->stream.finished) {
        tcp_shutdown(socket->pcb.tcp, false, true);
        socket->stream.finished = true;
        detach_if_both_finished(socket);
    }
    return 0;
}

static unsigned stream_readiness(net_socket_t *socket)
{
    switch (socket->state) {
    case NET_NEW:
        return NET_WRITABLE | NET_HUNG_UP;
    case NET_LISTENING:
        return socket->stream.next_unaccepted != NULL ? NET_READABLE : 0;
    case NET_CONNECTING:
        return 0;
    case NET_CONNECTED:
        return (socket->stream.first != NULL || socket->stream.peer_finished ? NET_READABLE : 0) |
               (socket->stream.finished || can_write(socket) ? NET_WRITABLE : 0);
    default:
        return NET_READABLE | NET_WRITABLE | NET_HUNG_UP | (socket->error != 0 ? NET_FAILED : 0);
    }
}

static void stream_close(net_socket_t *socket)
{
    struct tcp_pcb *pcb = socket->pcb.tcp;
    if (socket->state == NET_LISTENING) {
        for (net_socket_t *unaccepted; net_tcp_accept(socket, &unaccepted) == 0;) {
            net_socket_close(unaccepted);
        }
        tcp_close(pcb);
        return;
    }
    consume(socket, TCP_WND);
    if (pcb == NULL) {
        return;
    }
    bool connected = socket->state == NET_CONNECTED;
    detach(socket);
    if (connected && socket->options.linger && socket->options.linger_s == 0) {
        tcp_abort(pcb);
    } else if (connected) {
        net_tcp_linger(pcb);
        tcp_shutdown(pcb, false, true);
    } else {
        tcp_close(pcb);
    }
}

const net_kind_t net_tcp = {
    .open = stream_open,
    .close = stream_close,
    .bind = stream_bind,
    .connect = stream_connect,
    .send = stream_send,
    .receive = stream_receive,
    .readiness = stream_readiness,
};
