/* What passes between an app and the receiver of updates, for lions.update.install(). */
#pragma once

#include "lib/channel_config.h"

#define INSTALL_PART "install"
#define INSTALL_START_BYTES 224 /* an update's header */
#define INSTALL_DATA_BYTES 8192
#define INSTALL_TEXT_BYTES 248

typedef enum {
    INSTALL_START, /* the first INSTALL_START_BYTES of an update, or all of a shorter file */
    INSTALL_MORE,
    INSTALL_END,
    INSTALL_ABANDON,
    INSTALL_POLL_NOW, /* It belongs to no conversation. */
} install_kind_t;

typedef struct {
    uint64_t conversation; /* the time at which it began */
    uint64_t kind;
    uint8_t data[INSTALL_DATA_BYTES];
} install_request_t;

/* A conversation has one, which ends it. */
typedef struct {
    uint64_t conversation;
    uint64_t version;
    char reason[24]; /* empty if the update was taken */
    char text[INSTALL_TEXT_BYTES];
} install_answer_t;

typedef struct {
    uint32_t share;    /* the least that includes this board, in hundredths of a per cent */
    uint32_t failures; /* of polls, in a row */
    char news[INSTALL_TEXT_BYTES];
} pull_status_t;

/* The receiver writes this page, and apps read it. */
typedef struct {
    bool has_started;
    _Atomic uint64_t restarted_ns; /* Conversations from before then are lost. */
    _Atomic uint32_t newest;       /* which of the two is not being written */
    pull_status_t pull[2];
} receiver_status_t;

typedef struct {
    channel_end_t requests, answers;
} install_link_t;

typedef struct {
    install_link_t link;
    receiver_status_t *status;
    bool polls;
} install_config_t;
