#pragma once

#include "lib/config.h"

typedef struct {
    serial_queue_t driver;
    serial_queue_t clients[CLIENTS_MAX];
    uint32_t client_count;
    region_t state;
} serial_virt_config_t;
