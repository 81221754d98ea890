#pragma once

#include "lib/config.h"

typedef struct {
    net_connection_t connection; /* to its copier, if it has one */
    uint8_t mac[6];
    uint8_t identity;          /* the channel for lib/identity.h, if `mac` is only a default */
    uint32_t buffers_max;      /* that it may hold at once */
    struct net_status *status; /* NULL if its copier keeps the counts */
} net_rx_client_t;

typedef struct {
    net_connection_t driver;
    net_connection_t local; /* from the Tx virtualiser; with no rings if there is one client */
    dma_region_t buffers;   /* the device's, and then those for local frames */
    uint32_t device_buffer_count;
    uint32_t local_buffer_count;
    bool device_is_coherent;
    net_rx_client_t clients[CLIENTS_MAX];
    uint32_t client_count;
    region_t state;
    struct net_status *status;
    struct net_status *driver_status;
} net_rx_virt_config_t;

typedef struct {
    net_connection_t virt;
    region_t device_buffers;
    net_connection_t client;
    region_t client_buffers;
    bool sole_client;
    struct net_status *status;
    struct net_status *driver_status;
} net_copier_config_t;

typedef struct {
    uint64_t paid_until_ns; /* for the bandwidth policy */
    uint16_t in_flight[];   /* one for each buffer */
} net_tx_client_state_t;

typedef struct {
    net_connection_t connection;
    region_t buffers;
    dma_region_t wire; /* what the device reads: private copies, or else those same buffers */
    net_tx_client_state_t *state;
    struct net_status *status;
    uint8_t mac[6];
    uint8_t identity; /* as for the Rx virtualiser */
    bool copied;
    bool any_source;
    uint64_t bits_per_s; /* 0 for no limit */
    uint32_t priority;
} net_tx_client_t;

typedef struct {
    net_connection_t driver;
    net_connection_t local; /* to the Rx virtualiser */
    dma_region_t rx_buffers;
    net_tx_client_t clients[CLIENTS_MAX]; /* by falling priority */
    uint32_t client_count;
    uint32_t *frames_in_flight; /* private state */
    bool device_is_coherent;
    uint8_t timer;
} net_tx_virt_config_t;
