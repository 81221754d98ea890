#pragma once

#include "lib/config.h"

typedef struct {
    device_t device;
    uint8_t soc; /* the channel for lib/soc.h, on a board that needs it */
    uint8_t timer;
    uint8_t irq_count; /* on channels in a row */
    uint8_t phy_address;
    uint32_t clock_hz;
    dma_region_t dma; /* for the device's rings */
    region_t state;
    struct net_status *status;
    net_connection_t rx;
    net_connection_t tx;
} net_driver_config_t;
