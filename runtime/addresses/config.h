#pragma once

#include "lib/config.h"
#include "runtime/settings_config.h"

#define ADDRESS_FOLLOWERS_MAX 4

/* A built-in app whose addresses another app may set. */
typedef struct {
    char table[16]; /* its name in the file; empty in an unused entry */
    struct address_offer *offer;
    uint8_t channel; /* 0 if it is left out of this run */
} address_follower_t;

/* The part "address_file". */
typedef struct {
    char path[SETTINGS_PATH_BYTES];
    uint8_t disk;        /* the index of the one that holds it */
    uint8_t inner_start; /* where the path within that disk starts in `path` */
    address_follower_t followers[ADDRESS_FOLLOWERS_MAX];
} address_file_config_t;

/* The part "address_offer", of a follower. */
typedef struct {
    struct address_offer *offer; /* read-only */
} address_offer_config_t;
