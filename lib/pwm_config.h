/* The part "pwm" of an app's configuration. */
#pragma once

#include <stdint.h>

#define PWM_PINS 160

typedef struct {
    uint8_t drivers[PWM_PINS]; /* the channel to each pin's driver; 0 if the pin is not granted */
} pwm_client_config_t;
