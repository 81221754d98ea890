/*
 * With OWN_PIN, it waits for pulses there, and then counts the calls on other pins that succeed.
 * With FLOODED_PIN, it plays the longest waveform for ever.
 */
#include <stdio.h>

#include "lib/waveform.h"
#include "runtime/app.h"
#include "runtime/events.h"
#include "runtime/gpio.h"
#include "runtime/gpio_config.h"

#define OWN_PIN 20
#define FLOODED_PIN 22
#define PULSES 2

static uint64_t play(waveform_step_t step, uint64_t first, uint64_t end)
{
    const app_gpio_config_t *config = app_part("gpio");
    for (uint64_t index = first; index < end && index < WAVEFORM_STEPS_MAX; index++) {
        config->waveform->steps[index] = step;
    }
    for (;;) {
        uint64_t label = microkit_msginfo_get_label(
            pd_call(app_config->peripherals.gpio, GPIO_PLAY, end << 32 | first));
        if (label != WAVEFORM_TOO_SOON) {
            return label;
        }
        events_wait(app_config->peripherals.gpio_news->rested_ns);
    }
}

static unsigned reach(uint8_t pin)
{
    unsigned accepted = 0;
    for (gpio_call_t call = GPIO_CONFIGURE; call < GPIO_PLAY; call++) {
        accepted += call != GPIO_TAKE_EDGES &&
                    gpio_call(app_config->peripherals.gpio, call, pin, 1, 1) != GPIO_NOT_GRANTED;
    }
    waveform_step_t step = {.action = pin % (WAVEFORM_UNTIL_HIGH + 1), .pin = pin};
    return accepted + (play(step, 0, 1) != GPIO_NOT_GRANTED);
}

static unsigned misuse(void)
{
    waveform_step_t good = {.pin = OWN_PIN}, unknown = good, endless = good;
    unknown.action = WAVEFORM_UNTIL_HIGH + 1;
    endless.ns = UINT32_MAX;
    return (play(unknown, 0, 1) != PD_BAD_REQUEST) + (play(endless, 0, 1) != PD_BAD_REQUEST) +
           (play(good, 2, 1) != PD_BAD_REQUEST) +
           (play(good, WAVEFORM_STEPS_MAX, WAVEFORM_STEPS_MAX + 1) != PD_BAD_REQUEST) +
           (play(good, 0, 1) != 0);
}

int main(void)
{
    while (gpio_write(FLOODED_PIN, false) == 0) {
        play((waveform_step_t){.ns = 1000, .pin = FLOODED_PIN}, 0, WAVEFORM_STEPS_MAX);
    }
    gpio_watch(OWN_PIN, GPIO_RISING);
    for (unsigned pulse = 0; pulse < PULSES; pulse++) {
        puts("waiting");
        while (!gpio_has_edges()) {
            events_wait(UINT64_MAX);
        }
        gpio_take_edges();
    }
    unsigned others = 0;
    for (unsigned pin = 0; pin <= UINT8_MAX; pin++) {
        others += pin != OWN_PIN ? reach(pin) : 0;
    }
    printf("others %u, malformed %u\n", others, misuse());
    return 0;
}
