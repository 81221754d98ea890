#pragma once

#include "lib/config.h"

typedef struct {
    device_t device;
    dma_region_t dma;
    uint64_t *waiting; /* private state: a bit for each channel that was told to wait */
} entropy_driver_config_t;
