#pragma once

#include "drivers/gpio/models/config.h"

#define GPIO_BANKS 5
#define GPIO_PINS 160

typedef struct {
    device_t device;
    uint8_t soc;
    region_t state;
    uint8_t owners[GPIO_PINS]; /* each pin's client, by channel; 0 for none */
    /* It is NULL for a client that is a driver, which can only set and read its pins. */
    struct gpio_news *news[PD_CHANNELS_MAX];
    struct waveform *waveforms[PD_CHANNELS_MAX]; /* NULL for a client that may play none */
    uint32_t player_count;                       /* of the clients that may */
    /* For the stand-in: */
    struct gpio_inputs *inputs;
    struct gpio_outputs *outputs;
    chip_t chips[CHIPS_MAX];
    uint32_t chip_count;
} gpio_driver_config_t;
