/* What the receiver and the updater send each other, over two channels. */
#pragma once

#include "services/update/format.h"

#define MESSAGE_BYTES_MAX 16384

typedef enum {
    MESSAGE_OFFER, /* a header, or all that came of one */
    MESSAGE_PART,  /* the next bytes of its bundle */
    MESSAGE_END,
    MESSAGE_ASK, /* as an offer, but its first answer is its last, and nothing changes */
} message_kind_t;

typedef struct {
    uint64_t conversation; /* never 0 */
    uint64_t kind;
    uint8_t data[MESSAGE_BYTES_MAX - 16];
} message_t;

typedef struct {
    uint64_t conversation;
    update_answer_t answer;
} reply_t;
