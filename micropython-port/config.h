#pragma once

#include "lib/config.h"

/* In the place of a channel that the app was not granted. */
#define APP_NO_CHANNEL 255

typedef struct {
    bool granted;
    bool wait; /* for an address, before boot.py */
    uint8_t mac[6];
    uint8_t address[4]; /* all zeros for DHCP */
    uint8_t netmask[4];
    uint8_t gateway[4];
    uint8_t dns[4];
    char hostname[64];
    region_t state; /* outlasts a restart */
    region_t memory;
    net_connection_t rx;
    net_connection_t tx;
    region_t rx_buffers;
    region_t tx_buffers;
    struct net_status *driver_status;
    struct net_status *rx_virt_status;
    struct net_status *copier_status;
    struct net_status *tx_virt_status;
} app_net_config_t;

typedef struct {
    char name[64];
    char board[64];
    char kernel[16];
    char script[256]; /* run in place of boot.py and main.py, unless empty */
    bool repl;        /* when the program ends; otherwise the PD exits */
    bool crlf;        /* print "\r\n" for "\n", as a terminal needs */
    region_t stack;
    region_t heap;
    region_t bundle;
    region_t roots;            /* DER certificates, end to end; empty unless granted */
    serial_queue_t console_rx; /* with no ring if the app may not read the console */
    serial_queue_t console_tx;
    uint8_t timer;
    uint8_t rtc;
    uint8_t entropy;
    app_net_config_t net;
} app_config_t;
