/*
 * Plays a client's waveform. It reads each step once, and checks its copy before it acts.
 *
 * Bounds: a call holds the driver, and its core, for WAVEFORM_HOLD_MAX_NS and one step at most.
 *         Its client must then rest for so long that all apps together hold the driver for at most
 *         half of the time. No app's waveforms use up another's share.
 */
#pragma once

#include "drivers/gpio/pins.h"
#include "lib/waveform.h"

/* A stand-in's call may really take longer than it plays. Beyond this, the emulator was paused. */
#define CHARGE_MAX_NS (500 * NS_PER_MS)

/* The driver's part: the time by which it plays, which starts from 0 at each waveform. */
static void start_playing(void);
static uint64_t played_ns(void);
static uint64_t step_from(uint64_t time_ns); /* Waits for it, and returns the time. */

/* A step happens between two readings of the clock. Each, plus the step's wait, gives one of these.
 */
typedef struct {
    uint64_t earliest_ns; /* from which the next step's lateness counts */
    uint64_t due_ns;      /* before which it is not taken */
} schedule_t;

static bool is_late(const waveform_step_t *step, const schedule_t *schedule, uint64_t now_ns)
{
    return step->slack_ns != 0 && now_ns > schedule->earliest_ns + step->slack_ns;
}

static uint64_t out_of_time(const waveform_step_t *step)
{
    return step->slack_ns != 0 ? WAVEFORM_LATE : WAVEFORM_PAUSED;
}

static uint64_t await_level(waveform_step_t *step, schedule_t *schedule)
{
    bool wanted = step->action == WAVEFORM_UNTIL_HIGH;
    for (uint64_t start_ns = schedule->due_ns;;) {
        uint64_t before_ns = step_from(schedule->due_ns);
        bool is_there = read_level(step->pin) == wanted;
        uint64_t now_ns = played_ns();
        if (is_late(step, schedule, now_ns)) {
            return WAVEFORM_LATE;
        }
        *schedule = (schedule_t){before_ns, now_ns};
        if (is_there) {
            step->ns = now_ns - start_ns;
            return 0;
        }
        /* By the time before the look, so that a pause after it cannot cause a time-out. */
        if (before_ns - start_ns >= step->ns) {
            return WAVEFORM_TIMED_OUT;
        }
        if (now_ns >= WAVEFORM_HOLD_MAX_NS) {
            return out_of_time(step);
        }
    }
}

static uint64_t act(waveform_step_t *step, schedule_t *schedule)
{
    uint32_t wait_ns = step->ns;
    uint64_t before_ns = step_from(schedule->due_ns);
    if (step->action == WAVEFORM_SAMPLE) {
        step->ns = read_level(step->pin);
    } else {
        write_level(step->pin, step->action == WAVEFORM_HIGH);
    }
    uint64_t now_ns = played_ns();
    bool was_late = is_late(step, schedule, now_ns);
    *schedule = (schedule_t){before_ns + wait_ns, now_ns + wait_ns};
    return was_late ? WAVEFORM_LATE : 0;
}

static uint64_t play_step(microkit_channel client, volatile waveform_step_t *shared,
                          schedule_t *schedule)
{
    waveform_step_t step = {shared->ns, shared->slack_ns, shared->action, shared->pin};
    if (step.pin >= GPIO_PINS || config->owners[step.pin] != client) {
        return GPIO_NOT_GRANTED;
    }
    if (step.action > WAVEFORM_UNTIL_HIGH || step.ns > WAVEFORM_HOLD_MAX_NS) {
        return PD_BAD_REQUEST;
    }
    if (schedule->due_ns >= WAVEFORM_HOLD_MAX_NS) {
        return out_of_time(&step);
    }
    uint64_t outcome =
        step.action >= WAVEFORM_UNTIL_LOW ? await_level(&step, schedule) : act(&step, schedule);
    if (step.action >= WAVEFORM_SAMPLE) {
        shared->ns = step.ns;
    }
    return outcome;
}

static uint64_t at_most(uint64_t time_ns, uint64_t most_ns)
{
    return time_ns < most_ns ? time_ns : most_ns;
}

static microkit_msginfo play(microkit_channel client, uint32_t first, uint32_t end)
{
    struct gpio_news *news = config->news[client];
    uint64_t began_ns = timer_now_ns(), outcome = 0;
    if (config->waveforms[client] == NULL || first > end || end > WAVEFORM_STEPS_MAX) {
        outcome = PD_BAD_REQUEST;
    } else if (began_ns < news->rested_ns) {
        outcome = WAVEFORM_TOO_SOON;
    } else {
        schedule_t schedule = {0};
        start_playing();
        while (first < end && outcome == 0) {
            outcome = play_step(client, &config->waveforms[client]->steps[first], &schedule);
            first += outcome == 0;
        }
        /* The rest is at least as long as the hold, so it covers what is left of this wait. */
        step_from(at_most(schedule.due_ns, WAVEFORM_HOLD_MAX_NS));
        uint64_t now_ns = timer_now_ns();
        news->rested_ns =
            now_ns + at_most(now_ns - began_ns, CHARGE_MAX_NS) * (2 * config->player_count - 1);
    }
    microkit_mr_set(0, first);
    return microkit_msginfo_new(outcome, 1);
}
