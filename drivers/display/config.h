#pragma once

#include "lib/config.h"

typedef struct {
    device_t device;
    uint8_t timer;
    dma_region_t dma;   /* for the device's ring */
    dma_region_t frame; /* not mapped */
    uint32_t width, height;
    struct display_counts *counts;
    uint8_t client;
} display_driver_config_t;
