#pragma once

#include "lib/config.h"

typedef struct {
    uint8_t rtc;
    uint8_t entropy;
} app_peripherals_config_t;
