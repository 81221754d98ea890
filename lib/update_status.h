/* Which versions a board runs: a page that the updater writes, and that others may map to read. */
#pragma once

#include "lib/config.h"

#define UPDATE_NAME_BYTES 32
#define UPDATE_ID_BYTES 8 /* of a digest that only tells things apart */

typedef struct {
    char name[UPDATE_NAME_BYTES]; /* with no zero after it if it fills the field */
    uint64_t version;             /* 0 for the image's own files */
    uint64_t rejected_version;    /* the last that was rolled back or needs another image, or 0 */
    bool on_trial;
} update_app_status_t;

typedef struct {
    uint64_t image_version; /* 0 for an image that was flashed */
    bool image_on_trial;
    bool has_card;                   /* and so takes whole images */
    uint8_t key_id[UPDATE_ID_BYTES]; /* of the key that must sign the next update */
    uint32_t app_count;
    update_app_status_t apps[CLIENTS_MAX];
} update_status_t;
