/* What joins a serial port's driver to the one app that holds the port. lib/uart.h explains it. */
#pragma once

#include "lib/config.h"

#define UART_PORTS_MAX 8
#define UART_RING_BYTES 32768U

typedef struct {
    struct uart_requests *requests; /* The app writes these two, */
    uint8_t *output;
    struct uart_status *status; /* and the driver these. */
    struct uart_input *input;
    uint8_t channel;
    uint8_t number;
    bool has_direction_pin;
} uart_port_t;

typedef struct {
    uart_port_t ports[UART_PORTS_MAX];
    uint8_t port_count;
} uart_client_config_t;
