/*
 * Sends the journal to a syslog server, and catches up after the server has been away.
 *
 * It is an app like any other. Taken over, it could read every entry, but change none. It parses
 * nothing that the server sends, apart from TLS.
 *
 * Syslog has no acknowledgements. So a batch counts as delivered once TCP has had it acknowledged,
 * and a moment has passed with no refusal. If one comes, the whole batch is sent again.
 */
#include <errno.h>
#include <lions.h>
#include <netdb.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "config.h"
#include "lib/pd.h"
#include "lib/timer.h"
#include "message.h"
#include "runtime/app.h"
#include "runtime/identity.h"
#include "runtime/journal.h"
#include "runtime/macros.h"

#define DATAGRAM_BYTES_MAX 1180 /* which RFC 5426 advises */
#define MESSAGE_BYTES_MAX 2048  /* which RFC 5424 asks every server to take */
#define COUNT_BYTES 8           /* before a message in a stream */
#define DATAGRAMS_PER_BATCH 64  /* A server's socket holds that many. */
#define MESSAGES_PER_BATCH 512
#define REFUSAL_WAIT_MS 200
#define LATE_REFUSAL_NS (3 * NS_PER_S) /* One that comes so soon may be of the batch before. */
#define ACKNOWLEDGEMENT_WAIT_MS 30000
#define PAUSE_S_MAX 16

typedef struct {
    bool is_placed;
    journal_cursor_t delivered;
} state_t;

static const syslog_config_t *config;
static state_t *state;
static journal_cursor_t cursor;
static journal_cursor_t before_last_batch;
static uint64_t last_batch_ns; /* when it counted as delivered */
static journal_entry_t entry;
static int server = -1;
static unsigned pause_s; /* before the next try; 0 while the server is there */

static bool is_udp(void)
{
    return config->transport == SYSLOG_UDP;
}

static bool connect_to_server(void)
{
    const struct addrinfo hints = {.ai_family = AF_INET,
                                   .ai_socktype = is_udp() ? SOCK_DGRAM : SOCK_STREAM};
    struct addrinfo *found;
    if (getaddrinfo(config->host, config->port, &hints, &found) != 0) {
        errno = ENOENT;
        return false;
    }
    server = socket(AF_INET, hints.ai_socktype, 0);
    bool is_connected = server >= 0 && connect(server, found->ai_addr, found->ai_addrlen) == 0;
    freeaddrinfo(found);
    return is_connected &&
           (config->transport != SYSLOG_TLS || lions_tls_connect(server, config->host) == 0);
}

static void disconnect(void)
{
    close(server);
    server = -1;
}

/* A server says nothing, so all that can come is a refusal, or the end of the connection. */
static bool is_refused_within(int timeout_ms)
{
    if (server < 0 || poll(&(struct pollfd){.fd = server, .events = POLLIN}, 1, timeout_ms) == 0) {
        return false;
    }
    static char ignored[DATAGRAM_BYTES_MAX];
    ssize_t bytes = recv(server, ignored, sizeof(ignored), MSG_DONTWAIT);
    errno = bytes == 0 ? ECONNRESET : errno;
    return bytes < 0 ? errno != EAGAIN : bytes == 0 && !is_udp();
}

/* Returns how many messages that took, or 0 on failure. */
static unsigned send_entry(const journal_entry_t *sent)
{
    static char frame[COUNT_BYTES + MESSAGE_BYTES_MAX];
    unsigned messages = 0;
    for (size_t offset = 0; messages == 0 || offset < sent->bytes; messages++) {
        char *start = frame + COUNT_BYTES;
        size_t bytes = message_from_entry(sent, identity_get()->hostname, &offset, start,
                                          is_udp() ? DATAGRAM_BYTES_MAX : MESSAGE_BYTES_MAX);
        if (!is_udp()) { /* RFC 6587's counting of octets, in which no text can end a message. */
            char count[COUNT_BYTES];
            int count_bytes = snprintf(count, sizeof(count), "%u ", (unsigned)bytes);
            start = memcpy(start - count_bytes, count, count_bytes);
            bytes += count_bytes;
        }
        if (server < 0 || send(server, start, bytes, MSG_NOSIGNAL) != (ssize_t)bytes) {
            return 0;
        }
    }
    return messages;
}

static bool tell_of_gap(void)
{
    static journal_entry_t gap;
    gap = entry;
    gap.kind = JOURNAL_NOTICE;
    gap.is_failure = false;
    gap.bytes = sprintf(gap.text, "some entries were overwritten before they could be sent");
    return send_entry(&gap) > 0;
}

/* The batch begins with `entry`, and that is its last one afterwards. */
static bool deliver_batch(void)
{
    if (server < 0 && !connect_to_server()) {
        return false;
    }
    int room = is_udp() ? DATAGRAMS_PER_BATCH : MESSAGES_PER_BATCH;
    do {
        unsigned messages = entry.follows_gap && !tell_of_gap() ? 0 : send_entry(&entry);
        if (messages == 0) {
            return false;
        }
        room -= (int)messages;
    } while (room > 0 && journal_read(&cursor, &entry));
    if (!is_udp() && lions_tcp_drain(server, ACKNOWLEDGEMENT_WAIT_MS) != 0) {
        return false;
    }
    return !is_refused_within(pause_s > 0 ? 5 * REFUSAL_WAIT_MS : REFUSAL_WAIT_MS);
}

static void note_delivery(journal_mark_t mark)
{
    before_last_batch = state->delivered;
    last_batch_ns = timer_now_ns();
    state->delivered = cursor;
    pause_s = 0;
    /* In this order, the keeper never reads a mark that is ahead of the truth. */
    config->sent->uptime_ns = 0;
    atomic_thread_fence(memory_order_release);
    config->sent->boot = mark.boot;
    atomic_thread_fence(memory_order_release);
    config->sent->uptime_ns = mark.uptime_ns;
    journal_signal();
}

static void back_off(void)
{
    if (pause_s == 0) {
        const char *cause = errno == ENOENT ? "its name cannot be resolved" : strerror(errno);
        char text[8 * PD_REPORT_WORDS_MAX];
        snprintf(text, sizeof(text), "cannot reach the syslog server, and will keep trying: %s",
                 lions_tls_error(server) != NULL ? lions_tls_error(server) : cause);
        pd_notice(text);
    }
    disconnect();
    if (is_udp() && timer_now_ns() - last_batch_ns < LATE_REFUSAL_NS) {
        state->delivered = before_last_batch;
    }
    cursor = state->delivered;
    pause_s = MIN(MAX(2 * pause_s, 1), PAUSE_S_MAX);
    sleep(pause_s);
}

/* A refusal that comes now is of the last datagrams. A stream may just have been closed as idle. */
static void wait_for_news(int news)
{
    struct pollfd both[] = {{.fd = news, .events = POLLIN}, {.fd = server, .events = POLLIN}};
    poll(both, ARRAY_SIZE(both), -1);
    read(news, &(char){0}, 1);
    if (both[1].revents == 0 || !is_refused_within(0)) {
        return;
    }
    if (is_udp()) {
        state->delivered = before_last_batch;
        back_off();
    } else {
        disconnect();
    }
}

int main(void)
{
    config = app_part(SYSLOG_PART);
    PD_REQUIRE(sizeof(*state) <= config->state.bytes);
    state = (state_t *)config->state.start;
    int news = lions_journal_open();
    if (lions_serial_number() != NULL) { /* The server knows us by a name with only its digest. */
        char text[128];
        snprintf(text, sizeof(text), "the board's serial number is %s", lions_serial_number());
        pd_notice(text);
    }
    while (!journal_is_ready()) {
        usleep(100000);
    }
    if (!state->is_placed && journal_config->disk != NULL) {
        journal_seek(&state->delivered, journal_config->disk->sent);
    }
    state->is_placed = true;
    before_last_batch = cursor = state->delivered;
    for (;;) {
        bool is_last_chance = journal_writers_have_ended();
        if (journal_read(&cursor, &entry)) {
            if (deliver_batch()) {
                note_delivery(entry.mark);
            } else {
                back_off();
            }
        } else if (is_last_chance) {
            return 0;
        } else {
            wait_for_news(news);
        }
    }
}
