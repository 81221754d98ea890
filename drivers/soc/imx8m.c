/*
 * The i.MX 8M's clock controller and pad multiplexer. Every device depends on these few pages, so
 * no other driver maps them. The host tool turns the board's file into the steps.
 *
 * Maps:   those registers, and the control channel's UART, which it sets up for the supervisor.
 * Trusts: the GPIO driver, to know whose pin is whose. The PLLs are as the boot loader left them.
 */
#include <arch.h>

#include "drivers/soc/config.h"
#include "lib/gpio.h"
#include "lib/soc.h"

#define PINS_WITH_OWN_PAD 16 /* GPIO is the first function of these pads */
#define FUNCTION_GPIO 5

static const soc_driver_config_t *const config = PD_CONFIG;

static void take_step(const soc_step_t *step)
{
    uint32_t kept = step->clear == UINT32_MAX ? 0 : mmio_read32(step->address) & ~step->clear;
    mmio_write32(step->address, kept | step->set);
}

static bool use_as_gpio(uint8_t pin, uint64_t pull)
{
    if (pin >= SOC_PINS_MAX || config->pad_of_pin[pin] == 0 || pull > GPIO_PULL_DOWN ||
        config->gpio_pad_settings[pull] == 0) {
        return false;
    }
    uintptr_t pad = config->pads + config->pad_of_pin[pin];
    mmio_write32(pad + config->pad_settings_offset, config->gpio_pad_settings[pull]);
    mmio_write32(pad, pin < PINS_WITH_OWN_PAD ? 0 : FUNCTION_GPIO);
    return true;
}

microkit_msginfo protected(microkit_channel driver, microkit_msginfo request)
{
    uint64_t label = microkit_msginfo_get_label(request);
    uint64_t word = microkit_mr_get(0);
    bool done = label == SOC_PREPARE;
    for (uint32_t index = 0; done && index < config->step_count; index++) {
        if (config->steps[index].caller == driver) {
            take_step(&config->steps[index]);
        }
    }
    if (label == SOC_USE_AS_GPIO && driver == config->gpio_driver) {
        done = use_as_gpio((uint8_t)word, word >> 8);
    }
    (void)mmio_read32(config->pads); /* completes posted writes */
    return microkit_msginfo_new(done ? 0 : PD_BAD_REQUEST, 0);
}

/* Only once: to set a clock up again would stop a device that is at work. */
void init(void)
{
    for (uint32_t index = 0; !*config->started && index < config->step_count; index++) {
        if (config->steps[index].caller == 0) {
            take_step(&config->steps[index]);
        }
    }
    *config->started = true;
}

void notified(microkit_channel channel)
{
    (void)channel;
}
