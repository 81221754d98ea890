#pragma once

#include "lib/can_config.h"

typedef struct {
    can_link_t driver;
    uint32_t clock_hz;
    uint32_t bitrate; /* until an app that may do so changes it */
    region_t state;
    can_connection_t clients[CLIENTS_MAX];
    uint32_t client_count;
} can_virt_config_t;
