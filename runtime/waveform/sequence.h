/*
 * A signal of any length on the app's pins, which the driver plays as one waveform after another.
 *
 * It is a row of units, such as the bytes of a transfer. A waveform ends between two units unless
 * the driver cuts it short, and other code may play its own before the next.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "lib/waveform.h"

typedef struct score score_t;

typedef struct sequence {
    /* Calls `score_step` for each step of a unit. It is asked again, and must give the same. */
    void (*describe)(struct sequence *sequence, size_t unit, score_t *score);
    size_t unit_count;
    /* The next step: its unit, its place in that, and itself if the driver stopped there. */
    size_t unit;
    uint32_t step;
    waveform_step_t stopped_at;
} sequence_t;

/* Returns what the step found if it has just been played, and otherwise -1. */
int32_t score_step(score_t *score, waveform_action_t action, uint8_t pin, uint32_t ns,
                   uint16_t slack_ns);

static inline void score_level(score_t *score, uint8_t pin, bool level, uint32_t ns,
                               uint16_t slack_ns)
{
    score_step(score, level ? WAVEFORM_HIGH : WAVEFORM_LOW, pin, ns, slack_ns);
}

/* Notes what `score_step` returned as a bit, which is 1 if that is `least` or more. */
static inline void score_keep(int32_t found, int32_t least, uint8_t *byte, unsigned bit)
{
    if (found >= 0) {
        *byte = (*byte & ~(1U << bit)) | (found >= least) << bit;
    }
}

/*
 * Plays one more waveform if the app has rested. It never waits.
 *
 * Returns 0 at the end, or -EAGAIN with the event loop told when to wake. Otherwise it has stopped:
 *   -ETIMEDOUT   an UNTIL did not see its level; a further call tries that step again
 *   -ETIME       a step was late
 *   -EIO         the driver was restarted, so it is not known how far it came
 *   -EPERM       a pin is not granted
 *   -EACCES      the app may play no waveforms
 *   -EINVAL      a step is not valid, or one unit has too many
 */
int sequence_advance(sequence_t *sequence);

/* Whether the app has pins, and may play waveforms on them. */
bool sequence_is_granted(void);

/* When the next waveform may be played. */
uint64_t sequence_due_ns(void);
