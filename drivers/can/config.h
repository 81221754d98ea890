#pragma once

#include "lib/can_config.h"
#include "lib/pci_config.h"

typedef struct {
    device_t device;
    pci_card_t pci;
    uint32_t clock_hz; /* of time quanta, with a prescaler of 1. The virtualiser is told it too. */
    region_t state;
    can_link_t virt;
} can_driver_config_t;
