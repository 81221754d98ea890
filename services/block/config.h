#pragma once

#include "lib/config.h"

#define BLOCK_CLIENT_DEPTH 32
#define PARTITION_WHOLE_DISK 0
#define PARTITION_AUTO 255

typedef struct {
    block_connection_t connection;
    dma_region_t data;
    uint8_t partition; /* from 1, or one of the two above */
    bool read_only;
} block_client_t;

typedef struct {
    block_connection_t driver;
    dma_region_t table; /* where the partition table is read to */
    region_t state;
    block_client_t clients[CLIENTS_MAX];
    uint32_t client_count;
} block_virt_config_t;
