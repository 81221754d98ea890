#include "streams.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>

#define TURN_MAX 64 /* blocks, before the other streams have a turn */

/* A datagram starts with the time that it was sent, and its number. */
static union {
    struct {
        uint32_t seconds, microseconds, number[2];
    };
    char bytes[BLOCK_BYTES_MAX];
} incoming, outgoing;

double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Jitter is as in RFC 3550. A late datagram had been counted as lost. */
static void count_datagram(const test_t *test, stream_t *stream, double arrived_s)
{
    uint64_t number = ntohl(incoming.number[0]);
    number = test->wide_counters ? number << 32 | ntohl(incoming.number[1]) : number;
    double transit_s = arrived_s - ntohl(incoming.seconds) - ntohl(incoming.microseconds) / 1e6;
    if (stream->packets > 0) {
        stream->jitter_s +=
            (__builtin_fabs(transit_s - stream->last_transit_s) - stream->jitter_s) / 16;
    }
    stream->last_transit_s = transit_s;
    if (number > stream->packets) {
        stream->lost += number - stream->packets - 1;
        stream->packets = number;
    } else {
        stream->lost -= stream->lost > 0;
    }
}

static void receive_datagrams(test_t *test)
{
    for (int left = TURN_MAX; left > 0; left--) {
        struct sockaddr_in peer;
        socklen_t peer_bytes = sizeof(peer);
        ssize_t bytes = recvfrom(test->streams[0].socket, &incoming, sizeof(incoming), MSG_DONTWAIT,
                                 (struct sockaddr *)&peer, &peer_bytes);
        if (bytes < 0) {
            return;
        }
        for (stream_t *stream = test->streams; stream < test->streams + test->count; stream++) {
            if (!stream->sends && bytes >= 12 && stream->peer.sin_port == peer.sin_port &&
                stream->peer.sin_addr.s_addr == peer.sin_addr.s_addr) {
                stream->bytes += bytes;
                count_datagram(test, stream, now_s());
            }
        }
    }
}

static void receive_stream(stream_t *stream)
{
    ssize_t bytes = recv(stream->socket, &incoming, sizeof(incoming), MSG_DONTWAIT);
    stream->bytes += bytes > 0 ? bytes : 0;
    stream->ended = bytes == 0 || (bytes < 0 && errno != EAGAIN);
}

static bool is_ahead(const test_t *test, const stream_t *stream, double at_s)
{
    return test->bits_per_s != 0 &&
           8.0 * (double)stream->bytes > (at_s - test->started_s) * (double)test->bits_per_s;
}

static void send_blocks(const test_t *test, stream_t *stream, double at_s)
{
    outgoing.seconds = htonl((uint32_t)at_s);
    outgoing.microseconds = htonl((uint32_t)((at_s - (uint32_t)at_s) * 1e6));
    for (int left = TURN_MAX; left > 0 && !is_ahead(test, stream, at_s); left--) {
        outgoing.number[0] = test->wide_counters ? htonl((stream->packets + 1) >> 32) : 0;
        outgoing.number[test->wide_counters] = htonl((uint32_t)stream->packets + 1);
        ssize_t bytes =
            sendto(stream->socket, &outgoing, test->block_bytes, MSG_DONTWAIT | MSG_NOSIGNAL,
                   test->udp ? (struct sockaddr *)&stream->peer : NULL,
                   test->udp ? sizeof(stream->peer) : 0);
        if (bytes < 0) {
            stream->ended = errno != EAGAIN && errno != ENOBUFS;
            return;
        }
        stream->bytes += bytes;
        stream->packets += test->udp;
        if ((uint64_t)bytes < test->block_bytes) {
            return;
        }
    }
}

bool streams_run(test_t *test, int control, double until_s)
{
    struct pollfd entries[STREAMS_MAX + 1];
    entries[test->count] = (struct pollfd){.fd = control, .events = POLLIN};
    for (double at_s; (at_s = now_s()) < until_s;) {
        int timeout_ms = until_s - at_s < 1 ? (int)((until_s - at_s) * 1000) + 1 : 1000;
        for (unsigned index = 0; index < test->count; index++) {
            const stream_t *stream = &test->streams[index];
            bool paused = stream->sends && is_ahead(test, stream, at_s);
            timeout_ms = paused ? 1 : timeout_ms;
            entries[index] = (struct pollfd){.fd = stream->ended || paused ? -1 : stream->socket,
                                             .events = stream->sends ? POLLOUT : POLLIN};
        }
        poll(entries, test->count + 1, timeout_ms);
        for (unsigned index = 0; index < test->count; index++) {
            stream_t *stream = &test->streams[index];
            if (entries[index].revents == 0) {
                continue;
            }
            if (stream->sends) {
                send_blocks(test, stream, now_s());
            } else if (test->udp) {
                receive_datagrams(test);
            } else {
                receive_stream(stream);
            }
        }
        if (entries[test->count].revents != 0) {
            return true;
        }
    }
    return false;
}
