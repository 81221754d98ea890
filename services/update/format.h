/* An update's header, and a board's answers. docs/reference/formats.md describes both. */
#pragma once

#include "lib/update.h"
#include "services/update/config.h"

#define UPDATE_MAGIC "LPYU"
#define UPDATE_ANSWER_MAGIC "LPYA"

/* Each kind of update is a format, so that a board which does not know the kind says so. */
typedef enum {
    UPDATE_APP = 1, /* An app's bundle follows the header. */
    UPDATE_IMAGE,   /* A FIT follows. `app` names the kind of board, and fixed[0] its card's layout.
                     */
    UPDATE_KEY,     /* Nothing follows. The new key takes the place of `app` and `fixed`. */
} update_format_t;

#define UPDATE_FORMAT_MAX 3

typedef struct {
    char magic[4];
    uint32_t format;
    uint64_t version;
    uint32_t bundle_bytes;
    uint32_t tolerated; /* a bit for each of `fixed` in which the board may differ */
    uint8_t key_id[UPDATE_ID_BYTES];
    char system[UPDATE_NAME_BYTES];
    char app[UPDATE_NAME_BYTES];
    uint8_t fixed[UPDATE_FIXED_PARTS][UPDATE_ID_BYTES];
    uint8_t digest[32];    /* of the bundle */
    uint8_t signature[64]; /* of all the above */
} update_header_t;

typedef struct {
    update_header_t header;
    uint8_t bundle[];
} update_t;

typedef enum {
    OUTCOME_FINE, /* so far. As an answer: send the bundle. */
    OUTCOME_TRYING,
    OUTCOME_KEPT, /* This and all below end a conversation. */
    OUTCOME_UNCHANGED,
    OUTCOME_ROLLED_BACK,
    OUTCOME_NOT_AN_UPDATE,
    OUTCOME_UNKNOWN_FORMAT,
    OUTCOME_UNSIGNED,
    OUTCOME_OTHER_KEY,
    OUTCOME_ALTERED,
    OUTCOME_TRUNCATED,
    OUTCOME_OVERSIZED,
    OUTCOME_OTHER_SYSTEM,
    OUTCOME_OTHER_APP,
    OUTCOME_REPLAYED,
    OUTCOME_OTHER_IMAGE,
    OUTCOME_NO_PARTITION,
    OUTCOME_SMALL_PARTITION,
    OUTCOME_FOREIGN_PARTITION,
    OUTCOME_DISK_FAILED,
    OUTCOME_INTERRUPTED,
    OUTCOME_RESTARTING,
    OUTCOME_BUSY,
    OUTCOME_IMAGE_RUNS,
    OUTCOME_IMAGE_FAILED,
    OUTCOME_NO_CARD,
    OUTCOME_OTHER_BOARD,
    OUTCOME_OTHER_LAYOUT,
    OUTCOME_OVERSIZED_IMAGE,
    OUTCOME_TOO_MANY_KEYS,
} outcome_t;

typedef struct {
    char magic[4];
    uint16_t outcome;
    uint16_t differs; /* as `tolerated` */
    uint64_t figure;
    char text[UPDATE_REASON_BYTES];
} update_answer_t;

_Static_assert(sizeof(update_header_t) == 224 && sizeof(update_answer_t) == 128, "as released");
_Static_assert(offsetof(update_header_t, digest) - offsetof(update_header_t, app) ==
                   UPDATE_KEY_BYTES,
               "room for a key");

static inline const uint8_t *new_key_of(const update_header_t *header)
{
    return (const uint8_t *)header + offsetof(update_header_t, app);
}
