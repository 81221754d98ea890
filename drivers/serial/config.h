#pragma once

#include "lib/config.h"

typedef struct {
    device_t device;
    uint8_t soc; /* the channel for lib/soc.h, on a board that needs it */
    uint32_t clock_hz;
    uint32_t baud;
    serial_queue_t rx; /* with no ring if no app reads the console */
    serial_queue_t tx;
} serial_driver_config_t;
