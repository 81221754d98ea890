#pragma once

#include "lib/config.h"

typedef struct {
    region_t bundle;
    region_t state;
    file_connection_t clients[CLIENTS_MAX];
    uint32_t client_count;
} file_server_config_t;
