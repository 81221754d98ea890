#pragma once

#include "lib/pci_config.h"
#include "lib/uart_config.h"

typedef struct {
    device_t device;
    pci_card_t pci;
    uint8_t soc, timer;
    uint8_t gpio, direction_pin;
    bool has_handshake; /* whether the board leads RTS and CTS out */
    uint32_t clock_hz;
    region_t state;
    uart_port_t port;
} uart_driver_config_t;
