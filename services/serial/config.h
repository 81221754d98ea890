#pragma once

#include "lib/config.h"

/* The Rx virtualiser's state. Where lines are tagged, the Tx virtualiser may read it. */
typedef struct {
    uint32_t focus;     /* the client that has the keyboard */
    uint32_t asked_raw; /* whether Ctrl-A has been typed to it */
} serial_keyboard_t;

typedef struct {
    serial_queue_t driver;
    /* First those that may read, in both directions. The supervisor may follow the apps. */
    serial_queue_t clients[CLIENTS_MAX + 1];
    uint32_t client_count;
    region_t state;
    /* These are only for a console that several apps share. */
    serial_keyboard_t *keyboard; /* NULL if none reads */
    uint8_t other_virtualiser;   /* the channel */
    bool crlf;
    char names[CLIENTS_MAX + 1][36];
} serial_virt_config_t;
