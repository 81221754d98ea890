/* What a network component tells its clients. Each has its own page, which they map read-only. */
#pragma once

#include <stdint.h>

typedef enum {
    NET_LINK_UNKNOWN,
    NET_LINK_DOWN,
    NET_LINK_UP,
} net_link_t;

struct net_status {
    uint64_t frames;          /* passed on */
    uint64_t bad_lengths;     /* dropped: too short or too long */
    uint64_t bad_descriptors; /* dropped: out of bounds, misaligned, or not the sender's to give */
    uint64_t undelivered;     /* dropped: nobody to take it, or no buffer to put it in */
    uint64_t forged;          /* dropped: the source address is not the sender's */
    _Atomic uint32_t link;    /* a net_link_t; the driver's page only */
};
