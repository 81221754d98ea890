#pragma once

#include "lib/spi_config.h"

/* An app with two selects is two clients, on one channel. */
typedef struct {
    spi_connection_t connection;
    uint8_t select;
    uint32_t hold_ms;
} spi_client_t;

typedef struct {
    spi_connection_t driver;
    uint8_t timer;
    region_t state;
    spi_client_t clients[SPI_SELECTS_MAX];
    uint32_t client_count;
} spi_virt_config_t;
