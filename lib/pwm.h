/* Pulse-width modulation: protected calls to the driver of a pin's output. No call waits. */
#pragma once

#include "lib/pd.h"

#define PWM_HZ_MAX 12000000
#define PWM_DUTY_FULL 1000000000 /* So a duty is also a pulse's nanoseconds times the hertz. */

/* PD_ATTACH stops all of the caller's outputs. */
#define PWM_SET 0 /* a setting -> the frequency that the output has, to the nearest hertz */

/* Labels of replies, beside 0 and PD_BAD_REQUEST. */
#define PWM_NOT_GRANTED 2
#define PWM_DEVICE_FAILED 3

/* It is one word, so that a restart leaves either the old setting or the new. */
typedef union {
    struct {
        uint64_t pin : 8;
        uint64_t hz : 25;    /* 0 stops the output, and leaves it low */
        uint64_t duty : 30;  /* the part of each period that the pulse takes */
        uint64_t invert : 1; /* the pulse is low, and the rest of the period is high */
    };
    uint64_t word;
} pwm_setting_t;

_Static_assert(sizeof(pwm_setting_t) == sizeof(uint64_t), "a setting is the one word of a call");
