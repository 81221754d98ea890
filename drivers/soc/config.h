#pragma once

#include "lib/config.h"

#define SOC_STEPS_MAX 256
#define SOC_PINS_MAX 160

typedef struct {
    uintptr_t address;
    uint32_t clear;
    uint32_t set;
    uint8_t caller; /* the driver at whose every call it is taken again; 0 for none */
} soc_step_t;

typedef struct {
    device_t device;
    bool *started; /* private state */
    soc_step_t steps[SOC_STEPS_MAX];
    uint32_t step_count;
    uintptr_t pads;
    uint16_t pad_of_pin[SOC_PINS_MAX]; /* the offset of its function register; 0 for no such pin */
    uint32_t pad_settings_offset;      /* from there to its electrical settings */
    uint32_t gpio_pad_settings[3];     /* for each gpio_pull_t; 0 where the pads cannot do it */
    uint8_t gpio_driver;
} soc_driver_config_t;
