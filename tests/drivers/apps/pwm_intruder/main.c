/* Makes every kind of call to the driver of its one PWM pin, and counts those that succeed. */
#include <stdio.h>

#include "runtime/app.h"
#include "runtime/pwm.h"

static unsigned accepted(microkit_channel driver, uint64_t label, pwm_setting_t setting)
{
    return microkit_msginfo_get_label(pd_call(driver, label, setting.word)) == 0;
}

int main(void)
{
    const pwm_client_config_t *config = app_part("pwm");
    unsigned own = 0;
    while (!pwm_is_granted(own)) {
        own++;
    }
    microkit_channel driver = config->drivers[own];
    puts("started");
    getchar();
    unsigned others = 0, malformed = 0;
    for (unsigned pin = 0; pin < 256; pin++) {
        others += pin != own && accepted(driver, PWM_SET, (pwm_setting_t){.pin = pin, .hz = 7});
    }
    pwm_setting_t good = {.pin = own, .hz = 7}, too_fast = good, too_wide = good;
    too_fast.hz = PWM_HZ_MAX + 1;
    too_wide.duty = PWM_DUTY_FULL + 1;
    malformed += accepted(driver, PWM_SET, too_fast) + accepted(driver, PWM_SET, too_wide);
    for (uint64_t label = PWM_SET + 1; label < 16; label++) {
        malformed += accepted(driver, label, good);
    }
    pd_call(driver, PD_ATTACH, 0);
    printf("others %u, malformed %u, own %d\n", others, malformed,
           pwm_set(own, 250, PWM_DUTY_FULL / 4, false));
    getchar();
    __builtin_trap();
}
