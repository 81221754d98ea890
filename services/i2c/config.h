#pragma once

#include "lib/i2c_config.h"

typedef struct {
    i2c_connection_t connection;
    uintptr_t data_in_client;
    uint64_t addresses[2]; /* a bit for each that is granted */
} i2c_client_t;

typedef struct {
    i2c_connection_t driver;
    uintptr_t data_in_driver;
    uint8_t timer;
    region_t state;
    i2c_client_t clients[CLIENTS_MAX];
    uint32_t client_count;
} i2c_virt_config_t;
