#pragma once

#include "lib/config.h"

/* The part "identity". What is not derived is as the app's configuration has it. */
typedef struct {
    uint8_t driver;
    bool derives_mac;
    bool derives_hostname;
} identity_client_config_t;
