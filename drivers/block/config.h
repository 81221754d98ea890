#pragma once

#include "lib/config.h"

typedef struct {
    device_t device;
    dma_region_t dma; /* for the device's ring */
    region_t state;
    block_connection_t virt;
} block_driver_config_t;
