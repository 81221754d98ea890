/*
 * The operator's agent: serves `lionpy status`, `logs` and `shell` over mutual TLS.
 *
 * Maps:   the journals and the updater's versions, read-only; a link to each app that has a shell.
 * Trusts: the keys in its configuration. It shares nothing with the update receiver.
 * Bounds: each stage of a connection has its own places, so strangers can only displace strangers.
 *
 * It is an app like any other. Taken over, it gives what an operator has, and no more.
 */
#include <lions.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "apps/operator-agent/agent.h"
#include "apps/operator-agent/credentials.h"
#include "apps/operator-agent/session.h"
#include "lib/timer.h"
#include "runtime/app.h"
#include "runtime/events.h"
#include "runtime/macros.h"
#include "runtime/net/address_text.h"
#include "runtime/net/tcp.h"
#include "runtime/random.h"

#define SILENT_MAX 32
#define GREETING_MAX 16
#define SESSIONS_MAX 16
#define REFUSALS_NOTED_EVERY_NS (60 * NS_PER_S)

typedef enum {
    FREE,
    SILENT,   /* It has not sent a whole ClientHello. */
    GREETING, /* The board has answered that, and waits for the proof of a key. */
    ADMITTED,
} stage_t;

typedef struct {
    stage_t stage;
    uint64_t came_ns;
    net_socket_t *socket;
    char address[NET_IP_TEXT_BYTES];
    tls_connection_t tls; /* closed until the first byte comes */
    const operator_t *who;
    session_t *session;
} peer_t;

const operator_config_t *agent_config;
agent_memory_t *agent_memory;

static peer_t peers[SILENT_MAX + GREETING_MAX + SESSIONS_MAX + 1]; /* one for a newcomer */

void agent_note(const char *format, ...)
{
    char text[PD_REPORT_WORDS_MAX * sizeof(uint64_t)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    pd_notice(text);
}

/* A reset leaves nothing behind for a peer that has stopped reading. */
static void drop(peer_t *peer, bool resets)
{
    if (peer->session != NULL) {
        session_free(peer->session);
    }
    tls_close(&peer->tls);
    peer->socket->options.linger = resets;
    net_socket_close(peer->socket);
    *peer = (peer_t){0};
}

/* Of any address, or of the same as `like`. */
static size_t count_at(stage_t stage, const peer_t *like)
{
    size_t count = 0;
    for (const peer_t *peer = peers; peer < peers + ARRAY_SIZE(peers); peer++) {
        count += peer->stage == stage &&
                 (like == NULL || ip_addr_eq(&peer->socket->peer.ip, &like->socket->peer.ip));
    }
    return count;
}

/* If the stage is full, the address that has most of its places loses its oldest. */
static void promote(peer_t *newcomer, stage_t stage, size_t places)
{
    newcomer->stage = stage;
    if (count_at(stage, NULL) <= places) {
        return;
    }
    peer_t *loser = NULL;
    size_t most = 0;
    for (peer_t *peer = peers; peer < peers + ARRAY_SIZE(peers); peer++) {
        size_t held = peer->stage == stage && peer != newcomer ? count_at(stage, peer) : 0;
        if (held > most || (held > 0 && held == most && peer->came_ns < loser->came_ns)) {
            loser = peer;
            most = held;
        }
    }
    drop(loser, true);
}

static bool take_newcomer(net_socket_t *listener)
{
    net_socket_t *socket;
    if (net_tcp_accept(listener, &socket) != 0) {
        return false;
    }
    peer_t *peer = peers;
    while (peer->stage != FREE) {
        peer++;
    }
    *peer = (peer_t){.came_ns = timer_now_ns(), .socket = socket};
    net_format_ip(&socket->peer.ip, peer->address);
    promote(peer, SILENT, SILENT_MAX);
    return true;
}

/* Strangers must not be able to push the rest out of the journal. */
static void note_refusal(const peer_t *peer)
{
    static uint64_t next_ns;
    static unsigned count;
    count++;
    if (timer_now_ns() >= next_ns) {
        next_ns = timer_now_ns() + REFUSALS_NOTED_EVERY_NS;
        agent_note("refused %s, which has no operator's key (%u so far)", peer->address, count);
    }
}

static void admit(peer_t *peer)
{
    peer->session = peer->who != NULL ? session_new(peer->who, peer->address) : NULL;
    if (peer->session == NULL) {
        drop(peer, true);
    } else if (count_at(ADMITTED, NULL) < SESSIONS_MAX) {
        peer->stage = ADMITTED;
    } else {
        session_refuse(peer->session, REFUSED_BUSY, "");
        tls_write(&peer->tls, peer->session->out.data, peer->session->out.bytes);
        drop(peer, false);
    }
}

/* Returns whether it got anywhere. */
static bool shake_hands(peer_t *peer)
{
    if (peer->tls.state == TLS_CLOSED) {
        if (!(net_tcp.readiness(peer->socket) & NET_READABLE)) {
            return false;
        }
        if (!credentials_demand(&peer->tls, peer->socket, &peer->who)) {
            drop(peer, true);
            return false;
        }
    }
    int result = tls_handshake(&peer->tls);
    if (result == 0) {
        admit(peer);
    } else if (result != -EAGAIN) {
        if (peer->stage == GREETING && result == -EPROTO) {
            note_refusal(peer);
        }
        drop(peer, false); /* The alert says why. */
    } else if (peer->stage == SILENT &&
               mbedtls_ssl_get_state(&peer->tls.session) != MBEDTLS_SSL_CLIENT_HELLO) {
        promote(peer, GREETING, GREETING_MAX);
    }
    return result == 0;
}

static bool converse(peer_t *peer)
{
    session_t *session = peer->session;
    frames_t *in = &session->in;
    frames_t *out = &session->out;
    size_t room = sizeof(in->data) - in->bytes;
    ssize_t received = room > 0 ? tls_read(&peer->tls, in->data + in->bytes, room) : -EAGAIN;
    in->bytes += MAX(received, 0);
    bool has_moved = session_serve(session);
    ssize_t sent = out->bytes > 0 ? tls_write(&peer->tls, out->data, out->bytes) : -EAGAIN;
    frames_drop(out, MAX(sent, 0));
    bool has_broken = (received <= 0 && received != -EAGAIN) || (sent < 0 && sent != -EAGAIN);
    if (has_broken || (session->is_over && out->bytes == 0)) {
        drop(peer, false);
    }
    return has_moved || received > 0 || sent > 0;
}

static uint64_t deadline_of(const peer_t *peer)
{
    if (peer->stage == ADMITTED) {
        return peer->session->heard_ns + OPERATOR_SILENCE_S * NS_PER_S;
    }
    return peer->came_ns + TLS_HANDSHAKE_TIMEOUT_S * NS_PER_S;
}

/* Gives each peer one turn, and returns when the next is due. */
static uint64_t serve_peers(void)
{
    uint64_t due_ns = TIME_NEVER;
    for (peer_t *peer = peers; peer < peers + ARRAY_SIZE(peers); peer++) {
        if (peer->stage != FREE && (peer->stage == ADMITTED ? converse(peer) : shake_hands(peer))) {
            due_ns = 0;
        }
        if (peer->stage != FREE && timer_now_ns() >= deadline_of(peer)) {
            drop(peer, true);
        } else if (peer->stage != FREE) {
            due_ns = MIN(due_ns, deadline_of(peer));
        }
    }
    return due_ns;
}

static net_socket_t *listen_for_operators(void)
{
    net_socket_t *listener;
    if (net_socket_open(&net_tcp, &listener) != 0) {
        return NULL;
    }
    net_socket_use_ipv6(listener);
    const net_address_t any = {*IP6_ADDR_ANY, OPERATOR_PORT};
    bool is_open = net_tcp.bind(listener, &any) == 0 && net_tcp_listen(listener, 0) == 0;
    return is_open ? listener : NULL;
}

int main(void)
{
    agent_config = app_part("operator");
    agent_memory = (agent_memory_t *)agent_config->memory.start;
    shells_close_all();
    net_socket_t *listener = credentials_prepare() ? listen_for_operators() : NULL;
    if (listener == NULL) {
        return 1;
    }
    while (agent_memory->power_on == 0) {
        random_fill(&agent_memory->power_on, sizeof(agent_memory->power_on));
    }
    lions_journal_open(); /* From now on a new entry is an event. */
    for (;;) {
        bool has_newcomer = take_newcomer(listener);
        uint64_t due_ns = serve_peers();
        events_wait(has_newcomer ? 0 : due_ns);
    }
}
