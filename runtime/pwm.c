#include "runtime/pwm.h"

#include <errno.h>

#include "runtime/app.h"
#include "runtime/events.h"

static uint64_t drivers_in_use; /* a bit for each channel */

static microkit_channel driver_of(unsigned pin)
{
    const pwm_client_config_t *config = app_part("pwm");
    return config != NULL && pin < PWM_PINS ? config->drivers[pin] : 0;
}

static void stop_all(void)
{
    for (; drivers_in_use != 0; drivers_in_use &= drivers_in_use - 1) {
        pd_call(__builtin_ctzll(drivers_in_use), PD_ATTACH, 0);
    }
}

bool pwm_is_granted(unsigned pin)
{
    return driver_of(pin) != 0;
}

int pwm_set(unsigned pin, uint32_t hz, uint32_t duty, bool invert)
{
    static events_part_t part = {.reset = stop_all};
    microkit_channel driver = driver_of(pin);
    if (driver == 0) {
        return -EPERM;
    }
    if (hz > PWM_HZ_MAX || duty > PWM_DUTY_FULL) {
        return -EINVAL;
    }
    events_register(&part);
    drivers_in_use |= 1ULL << driver;
    pwm_setting_t setting = {.pin = pin, .hz = hz, .duty = duty, .invert = invert};
    bool is_set = microkit_msginfo_get_label(pd_call(driver, PWM_SET, setting.word)) == 0;
    return is_set ? (int)microkit_mr_get(0) : -EIO;
}

int pwm_stop(unsigned pin)
{
    return pwm_set(pin, 0, 0, false);
}
