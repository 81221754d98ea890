/*
 * What the operator's agent shares with an app on which it may open a shell: a queue of bytes each
 * way, and one page. Both can write the page, and the agent decides nothing by what it reads there.
 */
#pragma once

#include "lib/serial_queue.h"

typedef enum {
    SHELL_CLOSED,
    SHELL_WATCHING, /* The operator sees the output, and the app behaves as it would without. */
    SHELL_TYPING,   /* A program that ends now gives way to the REPL. */
} shell_state_t;

struct shell_page {
    _Atomic uint32_t state;      /* a shell_state_t, from the agent */
    _Atomic uint32_t lost_bytes; /* of output that found no room; the agent takes the count */
};

/* Either end of the link. An app's is its part "shell". */
typedef struct {
    struct shell_page *page;
    serial_queue_t input, output; /* the app's; they have one channel between them */
} shell_link_t;
