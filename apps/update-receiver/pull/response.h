/* Reads a server's reply to a GET, from pieces of any size. It does no input or output. */
#pragma once

#include "llhttp.h"

#include "apps/update-receiver/pull/url.h"

#define VALIDATOR_BYTES 128

/* What tells one state of a file from another: printable ASCII, or empty if the server gave none.
 */
typedef struct {
    char text[VALIDATOR_BYTES];
    enum {
        VALIDATOR_NONE,
        VALIDATOR_WEAK_TAG,
        VALIDATOR_DATE,
        VALIDATOR_TAG
    } kind; /* best last */
} validator_t;

/* Where a body goes. */
typedef struct {
    uint8_t *start;
    size_t bytes, capacity;
} body_t;

typedef struct {
    unsigned status;
    bool has_length, has_range, is_encoded;
    uint64_t length;                   /* of the body */
    uint64_t range_first, range_total; /* The total is 0 if the server does not know it. */
    uint64_t retry_after_s;            /* 0 for none */
    validator_t validator;
    char location[URL_PATH_BYTES];
} response_head_t;

typedef struct {
    response_head_t head;
    bool has_head, is_complete;
    bool has_overflowed; /* the body's capacity */

    llhttp_t parser;
    body_t *body;
    int64_t date_s, retry_date_s; /* 0 for none */
    char name[24], value[URL_PATH_BYTES];
    writer_t name_writer, value_writer;
} response_t;

/* The response must not move afterwards. */
void response_init(response_t *response);

/*
 * Takes bytes off `input`, and stops early at the end of the head and of the body. `body` may be
 * NULL until `has_head`. Returns NULL, or what is wrong with the reply.
 */
const char *response_feed(response_t *response, span_t *input, body_t *body);

/* The server has closed the connection, which ends a body that has no stated length. */
void response_note_close(response_t *response);
