/* The app's pins. A call that can fail returns -EPERM for a pin that the app was not granted. */
#pragma once

#include "lib/gpio.h"

#define GPIO_PINS (GPIO_PIN_WORDS * 64)

/* A bit for each pin. */
typedef struct {
    uint64_t rose[GPIO_PIN_WORDS], fell[GPIO_PIN_WORDS];
} gpio_edges_t;

/* -EINVAL if the board's pins do not have that pull. */
int gpio_configure(uint8_t pin, gpio_mode_t mode, gpio_pull_t pull);

/* Returns the level. */
int gpio_read(uint8_t pin);

int gpio_write(uint8_t pin, bool level);

/* `edges` is GPIO_RISING, GPIO_FALLING, both or neither. Each such edge is then an event. */
int gpio_watch(uint8_t pin, unsigned edges);

/* Starts or gives up the timing, by interrupts, of the pin's next pulse at this level. */
int gpio_time_pulse(uint8_t pin, bool level, bool starts);

/* Returns a gpio_pulse_t. The length is there once the pulse has ended. */
int gpio_read_pulse(uint8_t pin, uint64_t *length_ns);

/* Serves the pin of a granted SPI select, which has no edges: -ENOTSUP. Others give -ENOENT. */
int spi_select_pin(gpio_call_t call, uint8_t pin, bool level);

/* It makes no system call. */
bool gpio_has_edges(void);

/* For each pin, the oldest edge that has not been taken. It needs the grant. */
gpio_edges_t gpio_take_edges(void);

/* GPIO_RISING if the pin rose, or else GPIO_FALLING if it fell, or else 0. */
unsigned gpio_edge_of(const gpio_edges_t *edges, uint8_t pin);
