/* The part "adc" of an app's configuration. It holds only declarations. */
#pragma once

#include "lib/config.h"

typedef struct {
    char chip[16];
    uint8_t bus;
    uint8_t place; /* its select or its address */
    uint8_t channel_count;
    uint32_t reference_uv;
} adc_client_config_t;
