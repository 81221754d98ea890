/*
 * Waveforms: steps that the GPIO driver takes on a client's pins, closer together than calls can
 * be.
 *
 * The client writes the steps to the memory that the two share, and calls GPIO_PLAY with the index
 * of the first in the low half of the word and the index of the end in the high half. The reply's
 * label says why the driver stopped, and its word is the index of the first step that is not done.
 */
#pragma once

#include <stdint.h>

#define WAVEFORM_STEPS_MAX 16384
#define WAVEFORM_HOLD_MAX_NS 10000000 /* the longest that one call plays for */
#define WAVEFORM_STEP_NS 100          /* about what a step itself takes, on top of its `ns` */

typedef enum {
    WAVEFORM_LOW,        /* as GPIO_WRITE; then wait for at least `ns` */
    WAVEFORM_HIGH,       /* the same, so it releases an open drain */
    WAVEFORM_SAMPLE,     /* read the level; then wait. The level replaces `ns`. */
    WAVEFORM_UNTIL_LOW,  /* wait for the level for at most `ns`, which the time taken replaces */
    WAVEFORM_UNTIL_HIGH, /* the same */
} waveform_action_t;

typedef struct {
    uint32_t ns;
    /* How late it may be, and how long an UNTIL may look away from its pin; 0 for no limit. */
    uint16_t slack_ns;
    uint8_t action, pin;
} waveform_step_t;

struct waveform {
    waveform_step_t steps[WAVEFORM_STEPS_MAX];
};

/* Labels of replies, beside 0, PD_BAD_REQUEST and GPIO_NOT_GRANTED. */
enum {
    WAVEFORM_TOO_SOON = 4, /* See `rested_ns` in the news. No step was taken. */
    WAVEFORM_PAUSED,       /* The call's time is up. Play the rest after `rested_ns`. */
    WAVEFORM_TIMED_OUT,    /* An UNTIL did not see its level. */
    WAVEFORM_LATE,         /* A step was, or would have been, later than its slack. */
};
