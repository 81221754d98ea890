#pragma once

#include "lib/config.h"
#include "lib/pwm_config.h"

typedef struct {
    device_t device;
    uint8_t owners[PWM_PINS]; /* each pin's client, by channel; 0 for none */
    uint64_t *settings;       /* private state: each pin's, as last asked for */
    uint64_t *shown;          /* a copy of them, which the host tool reads under emulation */
    /* For a real block: */
    region_t state;
    uint8_t soc, timer;
    uint32_t clock_hz;
} pwm_driver_config_t;
