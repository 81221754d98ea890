/*
 * What every PWM driver does: it checks whose each pin is, and remembers each pin's setting.
 * A driver adds apply(), notified(), and an init() that calls show_settings().
 *
 * Maps:   its state, and a page in which it shows the settings to the host tool.
 * Trusts: no client.
 */
#pragma once

#include "drivers/pwm/config.h"
#include "lib/pwm.h"

static const pwm_driver_config_t *const config = PD_CONFIG;

/* Returns false if the device failed. Otherwise `hz` is the frequency that the output has. */
static bool apply(pwm_setting_t setting, uint32_t *hz);

static void show_settings(void)
{
    for (unsigned pin = 0; pin < PWM_PINS; pin++) {
        config->shown[pin] = config->settings[pin];
    }
}

/* If a restart comes in between, the client's call is repeated. */
static microkit_msginfo set(pwm_setting_t setting)
{
    uint32_t hz = 0;
    bool is_applied = apply(setting, &hz);
    uint64_t kept = is_applied && setting.hz != 0 ? setting.word : 0;
    config->shown[setting.pin] = config->settings[setting.pin] = kept;
    microkit_mr_set(0, hz);
    return microkit_msginfo_new(is_applied ? 0 : PWM_DEVICE_FAILED, 1);
}

microkit_msginfo protected(microkit_channel client, microkit_msginfo request)
{
    uint64_t label = microkit_msginfo_get_label(request);
    pwm_setting_t setting = {.word = microkit_mr_get(0)};
    if (label == PD_ATTACH) {
        for (unsigned pin = 0; pin < PWM_PINS; pin++) {
            if (config->owners[pin] == client) {
                set((pwm_setting_t){.pin = pin});
            }
        }
        return microkit_msginfo_new(0, 0);
    }
    if (setting.pin >= PWM_PINS || config->owners[setting.pin] != client) {
        return microkit_msginfo_new(PWM_NOT_GRANTED, 0);
    }
    if (label != PWM_SET || setting.hz > PWM_HZ_MAX || setting.duty > PWM_DUTY_FULL) {
        return microkit_msginfo_new(PD_BAD_REQUEST, 0);
    }
    return set(setting);
}
