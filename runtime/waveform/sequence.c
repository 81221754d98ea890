#include "runtime/waveform/sequence.h"

#include <errno.h>

#include "lib/gpio.h"
#include "lib/timer.h"
#include "runtime/app.h"
#include "runtime/events.h"
#include "runtime/gpio_config.h"

/* No further unit is added to a waveform that has this much. So the driver is not held for long. */
#define ENOUGH_NS (2 * NS_PER_MS)
#define ENOUGH_STEPS (WAVEFORM_STEPS_MAX / 2)

/* The units are described twice: to write the steps, and after the call to read what they found. */
struct score {
    waveform_step_t *steps;
    uint32_t count;
    uint64_t length_ns;
    bool is_played;
    uint32_t first, end; /* of those that were played */
};

int32_t score_step(score_t *score, waveform_action_t action, uint8_t pin, uint32_t ns,
                   uint16_t slack_ns)
{
    uint32_t index = score->count++;
    if (score->is_played) {
        return index >= score->first && index < score->end ? (int32_t)score->steps[index].ns : -1;
    }
    if (index < WAVEFORM_STEPS_MAX) {
        score->steps[index] = (waveform_step_t){ns, slack_ns, action, pin};
    }
    score->length_ns += WAVEFORM_STEP_NS + (action < WAVEFORM_UNTIL_LOW ? ns : 0);
    return -1;
}

bool sequence_is_granted(void)
{
    const app_gpio_config_t *granted = app_part("gpio");
    return granted != NULL && granted->waveform != NULL;
}

uint64_t sequence_due_ns(void)
{
    const struct gpio_news *news = app_config->peripherals.gpio_news;
    return news != NULL ? news->rested_ns : 0;
}

static void write_steps(sequence_t *sequence, score_t *score)
{
    size_t unit = sequence->unit;
    while (unit < sequence->unit_count && score->length_ns < ENOUGH_NS &&
           score->count < ENOUGH_STEPS) {
        sequence->describe(sequence, unit++, score);
    }
}

/* Moves the sequence on to the first step that was not played. */
static void read_results(sequence_t *sequence, score_t *score)
{
    while (sequence->unit < sequence->unit_count) {
        uint32_t start = score->count;
        sequence->describe(sequence, sequence->unit, score);
        if (score->count > score->end) {
            sequence->step = score->end - start;
            return;
        }
        sequence->unit++;
        sequence->step = 0;
    }
}

static int error_of(uint64_t label)
{
    switch (label) {
    case 0:
    case WAVEFORM_PAUSED:
    case WAVEFORM_TOO_SOON:
        return 0;
    case WAVEFORM_TIMED_OUT:
        return -ETIMEDOUT;
    case WAVEFORM_LATE:
        return -ETIME;
    case GPIO_NOT_GRANTED:
        return -EPERM;
    default:
        return -EINVAL;
    }
}

static int play(sequence_t *sequence)
{
    waveform_step_t *steps = ((const app_gpio_config_t *)app_part("gpio"))->waveform->steps;
    score_t written = {.steps = steps};
    write_steps(sequence, &written);
    /* Not pd_call(), which would have a restarted driver play the same steps again. */
    microkit_mr_set(0, (uint64_t)written.count << 32 | sequence->step);
    uint64_t label = microkit_msginfo_get_label(
        microkit_ppcall(app_config->peripherals.gpio, microkit_msginfo_new(GPIO_PLAY, 1)));
    if (label == PD_TRY_AGAIN) {
        return -EIO;
    }
    score_t played = {steps, .is_played = true, .first = sequence->step, .end = microkit_mr_get(0)};
    if (played.end < written.count && played.end < WAVEFORM_STEPS_MAX) {
        sequence->stopped_at = steps[played.end];
    }
    read_results(sequence, &played);
    return error_of(label);
}

int sequence_advance(sequence_t *sequence)
{
    if (!sequence_is_granted()) {
        return -EACCES;
    }
    if (sequence->unit < sequence->unit_count && timer_now_ns() >= sequence_due_ns()) {
        int error = play(sequence);
        if (error != 0) {
            return error;
        }
    }
    if (sequence->unit == sequence->unit_count) {
        return 0;
    }
    events_wake_by(sequence_due_ns());
    return -EAGAIN;
}
