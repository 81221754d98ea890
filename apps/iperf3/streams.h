/* The data streams of one test. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

#define STREAMS_MAX 32
#define BLOCK_BYTES_MAX 65536

typedef struct {
    int socket; /* UDP streams all share one */
    struct sockaddr_in peer;
    bool sends, ended;
    uint64_t bytes, packets, lost;
    uint64_t omitted_bytes;
    double jitter_s, last_transit_s;
} stream_t;

typedef struct {
    bool udp, wide_counters;
    uint64_t block_bytes;
    uint64_t bits_per_s; /* of each stream; 0 for no limit */
    double started_s, omit_s, patience_s;
    unsigned count;
    stream_t streams[STREAMS_MAX];
} test_t;

double now_s(void);

/* Moves data until `control` is readable or `until_s` has passed. True in the first case. */
bool streams_run(test_t *test, int control, double until_s);
