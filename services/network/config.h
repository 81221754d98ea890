#pragma once

#include "lib/config.h"

typedef struct {
    net_connection_t copier;
    uint8_t mac[6];
} net_rx_client_t;

typedef struct {
    net_connection_t driver;
    dma_region_t buffers;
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
    region_t state;
    struct net_status *status;
    struct net_status *driver_status;
} net_copier_config_t;

typedef struct {
    net_connection_t connection;
    dma_region_t buffers;
    bool *in_flight; /* private state: one for each buffer */
    struct net_status *status;
} net_tx_client_t;

typedef struct {
    net_connection_t driver;
    net_tx_client_t clients[CLIENTS_MAX];
    uint32_t client_count;
} net_tx_virt_config_t;
