/* The part "spi" of an app's configuration. As lib/config.h, it holds only declarations. */
#pragma once

#include "lib/spi_config.h"

#define SPI_GRANTED_MAX (SPI_BUSES_MAX * SPI_SELECTS_MAX)

typedef struct {
    spi_connection_t connection;
    uint8_t bus; /* from 1 */
    uint8_t number;
    uint8_t pin;
} spi_select_t;

typedef struct {
    spi_select_t selects[SPI_GRANTED_MAX];
    uint32_t count;
} spi_client_config_t;
