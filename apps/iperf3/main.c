/*
 * A server for the iperf3 client: TCP or UDP, either way or both, with up to 32 streams. It runs
 * one test at a time. This file speaks the control protocol, which is single bytes and JSON.
 */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "streams.h"

#define PORT 5201
#define COOKIE_BYTES 37
#define JSON_BYTES_MAX 16384
#define PATIENCE_MS 10000
#define TEST_S_MAX 86400
#define TOO_MANY_STREAMS 6 /* the client's number for that error */
#define UDP_ACCEPTED 987654321

enum {
    SERVER_ERROR = -2,
    ACCESS_DENIED = -1,
    TEST_START = 1,
    TEST_RUNNING = 2,
    TEST_END = 4,
    PARAM_EXCHANGE = 9,
    CREATE_STREAMS = 10,
    EXCHANGE_RESULTS = 13,
    DISPLAY_RESULTS = 14,
};

static int listener, datagrams;
static char json[JSON_BYTES_MAX + 1];

static bool is_readable(int socket, int timeout_ms)
{
    return poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, timeout_ms) == 1;
}

static bool receive_all(int socket, void *data, size_t bytes)
{
    for (ssize_t count; bytes > 0; data = (char *)data + count, bytes -= count) {
        if (socket < 0 || !is_readable(socket, PATIENCE_MS) ||
            (count = recv(socket, data, bytes, 0)) <= 0) {
            return false;
        }
    }
    return true;
}

static bool send_state(int socket, signed char state)
{
    return socket >= 0 && send(socket, &state, 1, MSG_NOSIGNAL) == 1;
}

static bool receive_json(int control)
{
    uint32_t bytes;
    memset(json, 0, sizeof(json));
    return receive_all(control, &bytes, sizeof(bytes)) && ntohl(bytes) <= JSON_BYTES_MAX &&
           receive_all(control, json, ntohl(bytes));
}

/* A whole number; 1 for true; 0 if it is absent. The client writes one flat object, unspaced. */
static uint64_t parameter(const char *key)
{
    char pattern[32];
    int bytes = snprintf(pattern, sizeof(pattern), "\"%s\":", key);
    const char *found = strstr(json, pattern);
    return found == NULL ? 0 : found[bytes] == 't' ? 1 : strtoull(found + bytes, NULL, 10);
}

static bool read_parameters(test_t *test)
{
    uint64_t parallel = parameter("parallel");
    bool both_ways = parameter("bidirectional");
    uint64_t block_bytes = parameter("len");
    test->udp = parameter("udp");
    test->wide_counters = parameter("udp_counters_64bit");
    test->block_bytes = block_bytes < BLOCK_BYTES_MAX ? block_bytes : BLOCK_BYTES_MAX;
    test->bits_per_s = parameter("bandwidth");
    test->omit_s = (double)parameter("omit");
    test->patience_s = parameter("time") != 0 ? (double)parameter("time") + 60 : TEST_S_MAX;
    if (parallel == 0 || parallel > (unsigned)STREAMS_MAX >> both_ways || block_bytes == 0 ||
        test->omit_s + test->patience_s > 2 * TEST_S_MAX || !(test->udp || parameter("tcp"))) {
        return false;
    }
    test->count = parallel << both_ways;
    for (unsigned index = 0; index < test->count; index++) {
        test->streams[index].socket = -1;
        test->streams[index].sends = both_ways ? index >= parallel : parameter("reverse");
    }
    return true;
}

static bool accept_stream(stream_t *stream, const char *cookie)
{
    while (is_readable(listener, PATIENCE_MS)) {
        char given[COOKIE_BYTES];
        int socket = accept(listener, NULL, NULL);
        if (receive_all(socket, given, sizeof(given)) && memcmp(given, cookie, COOKIE_BYTES) == 0) {
            stream->socket = socket;
            return true;
        }
        send_state(socket, ACCESS_DENIED);
        close(socket);
    }
    return false;
}

/* A stream announces itself with four bytes. Anything longer is left from an earlier test. */
static bool accept_datagrams(stream_t *stream)
{
    uint32_t words[2];
    socklen_t peer_bytes = sizeof(stream->peer);
    struct sockaddr *peer = (struct sockaddr *)&stream->peer;
    for (double until_s = now_s() + PATIENCE_MS / 1e3; now_s() < until_s;) {
        if (is_readable(datagrams, PATIENCE_MS) &&
            recvfrom(datagrams, words, sizeof(words), MSG_DONTWAIT, peer, &peer_bytes) == 4) {
            stream->socket = datagrams;
            words[0] = UDP_ACCEPTED;
            return sendto(datagrams, words, 4, 0, peer, peer_bytes) == 4;
        }
    }
    return false;
}

/* The client numbers its streams 1, 3, 4, 5... This server does not know its use of the CPU. */
static bool send_results(int control, const test_t *test, double seconds)
{
    int bytes = snprintf(json, sizeof(json),
                         "{\"cpu_util_total\":0,\"cpu_util_user\":0,\"cpu_util_system\":0,"
                         "\"sender_has_retransmits\":0,\"streams\":[");
    for (unsigned index = 0; index < test->count; index++) {
        const stream_t *stream = &test->streams[index];
        bytes += snprintf(
            json + bytes, sizeof(json) - bytes,
            "{\"id\":%u,\"bytes\":%llu,\"retransmits\":-1,\"jitter\":%g,"
            "\"errors\":%llu,\"packets\":%llu,\"start_time\":0,\"end_time\":%g}%s",
            index + 1 + (index > 0), (unsigned long long)(stream->bytes - stream->omitted_bytes),
            stream->jitter_s, (unsigned long long)stream->lost, (unsigned long long)stream->packets,
            seconds, index + 1 < test->count ? "," : "]}");
    }
    uint32_t header = htonl(bytes);
    memmove(json + sizeof(header), json, bytes);
    memcpy(json, &header, sizeof(header));
    return send(control, json, sizeof(header) + bytes, MSG_NOSIGNAL) > 0;
}

static bool run_test(int control, test_t *test)
{
    char cookie[COOKIE_BYTES];
    if (!receive_all(control, cookie, sizeof(cookie)) || !send_state(control, PARAM_EXCHANGE) ||
        !receive_json(control)) {
        return false;
    }
    if (!read_parameters(test)) {
        signed char refusal[9] = {SERVER_ERROR, [4] = TOO_MANY_STREAMS};
        send(control, refusal, parameter("parallel") > 1 ? sizeof(refusal) : 0, MSG_NOSIGNAL);
        return false;
    }
    send_state(control, CREATE_STREAMS);
    for (stream_t *stream = test->streams; stream < test->streams + test->count; stream++) {
        if (!(test->udp ? accept_datagrams(stream) : accept_stream(stream, cookie))) {
            return false;
        }
    }
    test->started_s = now_s();
    send_state(control, TEST_START);
    send_state(control, TEST_RUNNING);
    double counted_from_s = test->started_s + test->omit_s;
    streams_run(test, control, counted_from_s);
    for (stream_t *stream = test->streams; stream < test->streams + test->count; stream++) {
        stream->omitted_bytes = stream->bytes;
    }
    streams_run(test, control, counted_from_s + test->patience_s);
    double seconds = now_s() - counted_from_s;
    /* The client would wait for the rest of a block that we had begun. */
    for (unsigned index = 0; !test->udp && index < test->count; index++) {
        shutdown(test->streams[index].socket, test->streams[index].sends ? SHUT_WR : SHUT_RD);
    }
    signed char state;
    return receive_all(control, &state, 1) && state == TEST_END &&
           send_state(control, EXCHANGE_RESULTS) && receive_json(control) &&
           send_results(control, test, seconds) && send_state(control, DISPLAY_RESULTS) &&
           receive_all(control, &state, 1);
}

int main(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(PORT)};
    listener = socket(AF_INET, SOCK_STREAM, 0);
    datagrams = socket(AF_INET, SOCK_DGRAM, 0);
    if (listener < 0 || datagrams < 0 ||
        bind(datagrams, (struct sockaddr *)&address, sizeof(address)) != 0 ||
        bind(listener, (struct sockaddr *)&address, sizeof(address)) != 0 ||
        listen(listener, SOMAXCONN) != 0) {
        perror("cannot open the port");
        return 1;
    }
    printf("iperf3 server on port %d\n", PORT);
    for (;;) {
        test_t test = {0};
        int control = accept(listener, NULL, NULL);
        if (control < 0) {
            continue;
        }
        if (!run_test(control, &test)) {
            send_state(control, ACCESS_DENIED);
            puts("a test was refused, or its client went away");
        }
        for (unsigned index = 0; !test.udp && index < test.count; index++) {
            close(test.streams[index].socket);
        }
        close(control);
    }
}
