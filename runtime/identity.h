/* What tells this app from the same app on another board. */
#pragma once

#include "lib/identity.h"

#define IDENTITY_HOSTNAME_BYTES 64

typedef struct {
    uint8_t mac[IDENTITY_MAC_BYTES];           /* also the app's unique id, even with no network */
    char hostname[IDENTITY_HOSTNAME_BYTES];    /* the first; with no network, from the app's name */
    char serial_number[IDENTITY_SERIAL_BYTES]; /* empty if it has none, or the system reads none */
} identity_t;

const identity_t *identity_get(void);
