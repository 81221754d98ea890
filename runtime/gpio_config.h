/* The part named "gpio", which an app with pins has. */
#pragma once

#include "lib/config.h"

typedef struct {
    struct waveform *waveform; /* NULL if the app may play none */
    bool has_plain_numbers;    /* as on a Pico; otherwise the pins are known by their banks */
    bool has_led;
    uint8_t led;
} app_gpio_config_t;
