/*
 * Connections wait side by side until one has sent a header, so an idle one holds nobody up. Only
 * a header that the updater has accepted gets the receiver to itself.
 */
#include "apps/update-receiver/push.h"

#include <errno.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "apps/update-receiver/handover.h"
#include "apps/update-receiver/receiver.h"
#include "apps/update-receiver/relay.h"
#include "lib/timer.h"
#include "runtime/macros.h"

#define SILENCE_MS 10000
#define SILENCE_NS (SILENCE_MS * NS_PER_MS)
#define BUNDLE_NS (600 * NS_PER_S)

typedef struct {
    uint64_t deadline_ns; /* 0 if there is no such peer */
    int connection;
    bool is_answered; /* What it still sends is dropped: to close now could lose the answer. */
    size_t bytes;
    uint8_t header[sizeof(update_header_t)];
} peer_t;

static peer_t peers[PUSH_PEERS_MAX];
static int listener = -1;
static uint8_t received[sizeof((message_t){0}.data)];

static outcome_t pass_back(const peer_t *peer, update_answer_t answer)
{
    send(peer->connection, &answer, sizeof(answer), MSG_NOSIGNAL);
    return answer.outcome;
}

/* Until it ends, or falls silent, or the updater has something to say. */
static void pass_bundle_on(const peer_t *peer)
{
    struct pollfd both[] = {{.fd = peer->connection, .events = POLLIN},
                            {.fd = relay_descriptor(), .events = POLLIN}};
    uint64_t deadline_ns = timer_now_ns() + BUNDLE_NS;
    while (poll(both, 2, SILENCE_MS) > 0 && both[1].revents == 0 && timer_now_ns() < deadline_ns) {
        ssize_t bytes = recv(peer->connection, received, sizeof(received), 0);
        if (bytes > 0) {
            relay_more(received, bytes);
        } else if (bytes == 0 || errno != EAGAIN) {
            break;
        }
    }
    relay_end();
}

static void pass_update_on(const peer_t *peer)
{
    handover_make_way();
    if (pass_back(peer, relay_offer(peer->header, peer->bytes)) == OUTCOME_FINE) {
        pass_bundle_on(peer);
        while (pass_back(peer, relay_answer()) < OUTCOME_KEPT) {
        }
    }
}

/* To ask the updater would end an app's handover, which a mere scan of the port must not do. */
static void converse(peer_t *peer)
{
    bool has_header =
        peer->bytes == sizeof(peer->header) && memcmp(peer->header, UPDATE_MAGIC, 4) == 0;
    if (has_header || !handover_is_under_way()) {
        pass_update_on(peer);
    } else {
        pass_back(peer, (update_answer_t){.magic = UPDATE_ANSWER_MAGIC,
                                          .outcome = OUTCOME_NOT_AN_UPDATE});
    }
    shutdown(peer->connection, SHUT_WR);
    peer->deadline_ns = timer_now_ns() + SILENCE_NS;
    peer->is_answered = true;
}

/* Returns whether to keep the connection. */
static bool serve(peer_t *peer)
{
    size_t wanted = sizeof(peer->header) - peer->bytes;
    ssize_t bytes = peer->is_answered
                        ? recv(peer->connection, received, sizeof(received), 0)
                        : recv(peer->connection, peer->header + peer->bytes, wanted, 0);
    bool has_ended = bytes == 0 || (bytes < 0 && errno != EAGAIN);
    peer->bytes += bytes > 0 && !peer->is_answered ? bytes : 0;
    if (!peer->is_answered && (bytes == 0 || peer->bytes == sizeof(peer->header))) {
        converse(peer);
    }
    return !has_ended && timer_now_ns() < peer->deadline_ns;
}

static void drop(peer_t *peer)
{
    if (peer->deadline_ns != 0) {
        close(peer->connection);
    }
    *peer = (peer_t){0};
}

static void add_peer(void)
{
    int connection = accept4(listener, NULL, NULL, SOCK_NONBLOCK);
    if (connection < 0) {
        return;
    }
    peer_t *oldest = peers;
    for (peer_t *peer = peers; peer < peers + PUSH_PEERS_MAX; peer++) {
        oldest = peer->deadline_ns < oldest->deadline_ns ? peer : oldest;
    }
    drop(oldest);
    *oldest = (peer_t){.connection = connection, .deadline_ns = timer_now_ns() + SILENCE_NS};
}

bool push_init(void)
{
    if (!receiver_config()->listens) {
        return true;
    }
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(PORT)};
    listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    return listener >= 0 && bind(listener, (struct sockaddr *)&address, sizeof(address)) == 0 &&
           listen(listener, PUSH_PEERS_MAX) == 0;
}

uint64_t push_watch(struct pollfd entries[PUSH_ENTRIES])
{
    uint64_t due_ns = TIME_NEVER;
    for (size_t index = 0; index < PUSH_PEERS_MAX; index++) {
        const peer_t *peer = &peers[index];
        bool is_open = peer->deadline_ns != 0;
        entries[index] = (struct pollfd){.fd = is_open ? peer->connection : -1, .events = POLLIN};
        due_ns = is_open ? MIN(due_ns, peer->deadline_ns) : due_ns;
    }
    entries[PUSH_PEERS_MAX] = (struct pollfd){.fd = listener, .events = POLLIN};
    return due_ns;
}

bool push_serve(const struct pollfd entries[PUSH_ENTRIES])
{
    bool has_served = false;
    for (size_t index = 0; index < PUSH_PEERS_MAX; index++) {
        peer_t *peer = &peers[index];
        bool is_late = peer->deadline_ns != 0 && timer_now_ns() >= peer->deadline_ns;
        if (entries[index].revents != 0 || is_late) {
            has_served = true;
            if (!serve(peer)) {
                drop(peer);
            }
        }
    }
    if (entries[PUSH_PEERS_MAX].revents != 0) {
        has_served = true;
        add_peer();
    }
    return has_served;
}
