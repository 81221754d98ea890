#pragma once

#include "lib/config.h"

typedef struct {
    device_t device;
} rtc_driver_config_t;
