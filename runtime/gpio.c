#include "runtime/gpio.h"

#include <errno.h>

#include "runtime/app.h"

static const app_peripherals_config_t *const granted = &app_config->peripherals;

/* An app that uses SPI links runtime/spi.c's in its place. */
__attribute__((weak)) int spi_select_pin(gpio_call_t call, uint8_t pin, bool level)
{
    (void)call, (void)pin, (void)level;
    return -ENOENT;
}

static int ask(gpio_call_t call, uint8_t pin, uint8_t first, uint8_t second)
{
    int served = spi_select_pin(call, pin, first);
    if (served != -ENOENT) {
        return served;
    }
    if (granted->gpio == 0) {
        return -EPERM;
    }
    switch (gpio_call(granted->gpio, call, pin, first, second)) {
    case 0:
        return call == GPIO_READ && microkit_mr_get(0) != 0;
    case GPIO_NOT_GRANTED:
        return -EPERM;
    default:
        return -EINVAL;
    }
}

int gpio_configure(uint8_t pin, gpio_mode_t mode, gpio_pull_t pull)
{
    return ask(GPIO_CONFIGURE, pin, mode, pull);
}

int gpio_read(uint8_t pin)
{
    return ask(GPIO_READ, pin, 0, 0);
}

int gpio_write(uint8_t pin, bool level)
{
    return ask(GPIO_WRITE, pin, level, 0);
}

int gpio_watch(uint8_t pin, unsigned edges)
{
    return ask(GPIO_WATCH, pin, edges, 0);
}

int gpio_time_pulse(uint8_t pin, bool level, bool starts)
{
    return ask(GPIO_TIME_PULSE, pin, level, starts);
}

int gpio_read_pulse(uint8_t pin, uint64_t *length_ns)
{
    int result = ask(GPIO_READ_PULSE, pin, 0, 0);
    *length_ns = microkit_mr_get(1);
    return result < 0 ? result : (int)microkit_mr_get(0);
}

bool gpio_has_edges(void)
{
    return granted->gpio != 0 && granted->gpio_news->has_edges;
}

gpio_edges_t gpio_take_edges(void)
{
    gpio_call(granted->gpio, GPIO_TAKE_EDGES, 0, 0, 0);
    gpio_edges_t edges;
    for (unsigned word = 0; word < GPIO_PIN_WORDS; word++) {
        edges.rose[word] = microkit_mr_get(word);
        edges.fell[word] = microkit_mr_get(GPIO_PIN_WORDS + word);
    }
    return edges;
}

unsigned gpio_edge_of(const gpio_edges_t *edges, uint8_t pin)
{
    if (edges->rose[pin / 64] >> pin % 64 & 1) {
        return GPIO_RISING;
    }
    return edges->fell[pin / 64] >> pin % 64 & 1 ? GPIO_FALLING : 0;
}
