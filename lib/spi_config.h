/* For the configurations of those who speak SPI. As lib/config.h, it holds only declarations. */
#pragma once

#include "lib/config.h"

#define SPI_BUSES_MAX 3
#define SPI_SELECTS_MAX 8 /* on one bus */

typedef struct {
    struct spi_mailbox *mailbox;
    uint8_t channel;
} spi_connection_t;
