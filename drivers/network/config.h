#pragma once

#include "lib/config.h"

typedef struct {
    device_t device;
    dma_region_t dma; /* for the device's rings */
    region_t state;
    struct net_status *status;
    net_connection_t rx;
    net_connection_t tx;
} net_driver_config_t;
