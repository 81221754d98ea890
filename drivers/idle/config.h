#pragma once

#include "lib/config.h"

typedef struct {
    device_t device;
} idle_driver_config_t;
