/* What passes inside an operator's TLS connection. docs/reference/formats.md describes it. */
#pragma once

#include <stdint.h>

#define OPERATOR_PORT 7101
#define OPERATOR_FORMAT 1
#define OPERATOR_NAME_BYTES 64
#define OPERATOR_SILENCE_S 30 /* after which an operator is taken to have vanished */
#define FRAME_PAYLOAD_BYTES_MAX 4096

typedef enum {
    /* From the operator. A connection carries one of the three requests. */
    FRAME_ASK_STATUS = 1,
    FRAME_ASK_LOGS = 2,  /* logs_request_t, and then the names of any apps to keep to */
    FRAME_ASK_SHELL = 3, /* an app's name */
    FRAME_INPUT = 4,
    FRAME_PING = 5,
    /* From the board */
    FRAME_HELLO = 64,   /* hello_t */
    FRAME_REFUSAL = 65, /* refusal_t */
    FRAME_PONG = 66,
    FRAME_BOARD = 67,     /* board_status_t */
    FRAME_DOMAIN = 68,    /* domain_status_t */
    FRAME_RECORD = 69,    /* log_record_t, and then its text */
    FRAME_CAUGHT_UP = 70, /* the end of a status, or of the journal as it stands */
    FRAME_OPENED = 71,    /* the name of the app whose shell it is */
    FRAME_OUTPUT = 72,
    FRAME_LOST = 73,      /* lost_t */
    FRAME_FOLLOWING = 74, /* log_place_t: where the records start */
} frame_kind_t;

typedef struct {
    uint16_t kind;
    uint16_t bytes; /* of the payload, which follows */
} frame_header_t;

typedef struct {
    uint32_t format;
    uint32_t keeps_key;                      /* 0 if it will have another after a restart */
    char serial_number[OPERATOR_NAME_BYTES]; /* empty if the board knows none */
} hello_t;

typedef enum {
    REFUSED_NOT_UNDERSTOOD = 1,
    REFUSED_NOT_ALLOWED = 2,
    REFUSED_NO_SUCH_APP = 3, /* The text lists those that there are. */
    REFUSED_BUSY = 4,
    REFUSED_TAKEN_OVER = 5, /* The text names the operator who has the shell now. */
} refusal_reason_t;

typedef struct {
    uint32_t reason;
    char text[4092]; /* which holds the names of all the domains that a board can have */
} refusal_t;

typedef struct {
    uint64_t uptime_ms;
    uint64_t image_version;
    uint32_t is_on_trial;
    uint32_t reserved;
} board_status_t;

typedef struct {
    char name[OPERATOR_NAME_BYTES];
    uint64_t version; /* 0 for the image's own */
    uint64_t uptime_ms;
    uint32_t restarts;
    uint8_t state;  /* a child_state_t */
    uint8_t is_app; /* of the system file's */
    uint8_t is_on_trial;
    uint8_t has_failed; /* It runs, but its program has failed into the REPL. */
    uint64_t rejected_version;
} domain_status_t;

typedef struct {
    uint64_t power_on; /* drawn at random each time that the board starts */
    uint64_t boot;     /* as the journal counts them; 0 if it has no disk */
    uint64_t uptime_ns;
} log_place_t;

typedef struct {
    log_place_t after; /* all zeros for the oldest record */
    uint64_t history;  /* the most records to send of those that there are by now */
} logs_request_t;

typedef struct {
    log_place_t place;
    uint64_t time_ns; /* since 1970, by the board's clock */
    char name[OPERATOR_NAME_BYTES];
    char kind[14];
    uint8_t is_failure;
    uint8_t follows_gap;
} log_record_t;

typedef struct {
    uint64_t bytes;
} lost_t;
