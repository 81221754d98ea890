/* The app's PWM outputs. They stop when its program ends, and when the app starts again. */
#pragma once

#include "lib/pwm.h"
#include "lib/pwm_config.h"

bool pwm_is_granted(unsigned pin);

/*
 * Returns the frequency that the output has. It fails with -EPERM if the pin is not granted for
 * PWM, -EINVAL if `hz` or `duty` is above its limit, and -EIO if the device does not answer.
 */
int pwm_set(unsigned pin, uint32_t hz, uint32_t duty, bool invert);

/* Leaves the pin low. */
int pwm_stop(unsigned pin);
