#pragma once

#include "lib/channel_config.h"
#include "lib/update_status.h"

#define UPDATE_FIXED_PARTS 4
#define UPDATE_KEY_BYTES 64
#define IMAGE_PIECE_BYTES 262144 /* An image is held in memory only this much at a time. */

typedef struct {
    char name[40];
    region_t first_bundle; /* the image's own, which only we map */
    uint8_t first_digest[32];
    region_t bundle; /* the one that the app reads */
    uint8_t channel, child;
    bool may_roll_back;
} updated_app_t;

typedef struct {
    block_connection_t queues;
    region_t buffer;
} updater_disk_t;

/* All zeros unless the image was built for a card. */
typedef struct {
    uint32_t slot_bytes, tries;
    char board[40];
    uint8_t layout[UPDATE_ID_BYTES]; /* a digest of where things lie on it */
    updater_disk_t partition;
    volatile bool *wants_reset; /* The PD that resets the board looks at this, */
    uint8_t reset;              /* at a signal on this channel. */
} updater_card_t;

typedef struct {
    uint8_t key[UPDATE_KEY_BYTES];
    char system[40];
    uint8_t owner[32]; /* a digest of the key and the system's name */
    uint8_t image[32]; /* and one of this image */
    uint8_t fixed[UPDATE_FIXED_PARTS][UPDATE_ID_BYTES];
    uint64_t image_version; /* 0 unless `lionpy deploy` built it */
    uint64_t min_version;
    uint32_t bundle_bytes_max;
    uint32_t timeout_s, settle_s;
    uint32_t crash_limit, crash_window_s;
    uint64_t exposed; /* a bit for each built-in app that faces the network, by its child's id */
    updater_disk_t partition;
    updater_card_t card;
    region_t staging; /* for an app's whole update, or a piece of an image */
    region_t stack, state;
    update_status_t *status;
    uint8_t timer;
    channel_end_t channels[2]; /* from the receiver, and to it */
    uint32_t app_count;        /* that are updated. After them come apps that only call us. */
    uint32_t caller_count;
    updated_app_t apps[CLIENTS_MAX];
} updater_config_t;
