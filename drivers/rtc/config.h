#pragma once

#include "lib/config.h"

typedef struct {
    device_t device;
    uint8_t soc;      /* the channel for lib/soc.h, on a board that needs it */
    uint64_t setters; /* a bit for each channel that may set it */
} rtc_driver_config_t;
