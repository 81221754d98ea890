#pragma once

#include "lib/config.h"

typedef struct {
    device_t device;
    uint32_t clock_hz;
    uint32_t baud;
    serial_queue_t rx; /* with no ring if no app reads the console */
    serial_queue_t tx;
} serial_driver_config_t;
