#pragma once

#include "lib/config.h"

typedef struct {
    device_t device;
    uint8_t soc;
    uint8_t timer;
    region_t state;
} watchdog_driver_config_t;
