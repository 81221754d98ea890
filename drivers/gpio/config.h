#pragma once

#include "lib/config.h"

#define GPIO_BANKS 5
#define GPIO_PINS 160

typedef struct {
    device_t device;
    uint8_t soc;
    region_t state;
    uint8_t owners[GPIO_PINS];               /* each pin's client, by channel; 0 for none */
    struct gpio_news *news[PD_CHANNELS_MAX]; /* NULL for a client that cannot watch for edges */
} gpio_driver_config_t;
