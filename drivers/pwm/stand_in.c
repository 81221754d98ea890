/* PWM for a board that has none. Every pin has an output, which is only a setting to be read. */
#include "drivers/pwm/outputs.h"

static bool apply(pwm_setting_t setting, uint32_t *hz)
{
    *hz = setting.hz;
    return true;
}

void init(void)
{
    show_settings();
}

void notified(microkit_channel channel)
{
    (void)channel;
}
