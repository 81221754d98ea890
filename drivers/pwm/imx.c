/*
 * One PWM block of the i.MX, which has one output. The block runs by itself, so a restart of this
 * driver does not disturb the output. The pad stays as it is until the output is first set.
 *
 * Widths of pulses pass through a FIFO of four, from which the block takes one in each period.
 * A width that finds two waiting is kept for a period, and a newer width replaces it meanwhile.
 *
 * Maps:   the block's registers, and what drivers/pwm/outputs.h does.
 * Trusts: no client.
 */
#include "drivers/pwm/outputs.h"
#include "drivers/registers.h"
#include "lib/soc.h"
#include "lib/timer.h"

enum {
    CONTROL = 0x00,
    STATUS = 0x04,
    SAMPLE = 0x0c,
    PERIOD = 0x10,
};

#define ENABLED (1U << 0)
#define RESETTING (1U << 3)
#define DIVIDER_SHIFT 4
#define FROM_CLOCK_ROOT (2U << 16)
#define INVERTED (1U << 18)
#define RUNS_IN_EVERY_MODE (0xfU << 22) /* while the processor is debugged, waits or sleeps */
#define SAMPLES_WAITING 7U
#define TICKS_BEYOND_PERIOD 2
#define TICKS_MAX 0xffffU /* so that a sample can cover a whole period */
#define RESET_TIMEOUT_NS (5 * NS_PER_MS)

/* Each store to it is ordered with the accesses to the registers. */
typedef volatile struct {
    uint32_t control; /* as the block has it; 0 if it is stopped, or is being set up */
    uint32_t period_ticks;
    uint32_t pulse_ticks, written_ticks; /* as last asked for, and as last put in the FIFO */
    bool has_pad;
} state_t;

static state_t *state;

static uint32_t divide_to_nearest(uint64_t dividend, uint64_t divisor)
{
    return (dividend + divisor / 2) / divisor;
}

static void stop(void)
{
    state->control = 0;
    write_register(CONTROL, 0);
}

/* Only a reset empties the FIFO of widths that were meant for another period. */
static bool reset(void)
{
    state->control = 0;
    write_register(CONTROL, RESETTING);
    for (uint64_t end_ns = timer_now_ns() + RESET_TIMEOUT_NS;;) {
        bool is_late = timer_now_ns() > end_ns;
        if (!(read_register(CONTROL) & RESETTING)) {
            return true;
        }
        if (is_late) {
            return false;
        }
    }
}

static bool start(uint32_t control, uint32_t period_ticks, uint32_t pulse_ticks)
{
    if (!reset()) {
        return false;
    }
    state->period_ticks = period_ticks;
    state->pulse_ticks = state->written_ticks = pulse_ticks;
    write_register(SAMPLE, pulse_ticks);
    write_register(PERIOD, period_ticks - TICKS_BEYOND_PERIOD);
    write_register(CONTROL, control);
    state->control = control;
    return true;
}

static uint64_t period_ns(void)
{
    uint64_t divider = (state->control >> DIVIDER_SHIFT & 0xfff) + 1;
    return divider * state->period_ticks * NS_PER_S / config->clock_hz;
}

static void update_pulse(void)
{
    if (state->control == 0 || state->pulse_ticks == state->written_ticks) {
        return;
    }
    if ((read_register(STATUS) & SAMPLES_WAITING) >= 2) {
        timer_set_timeout(config->timer, period_ns());
        return;
    }
    /*
     * ERR051198: a width that enters an empty FIFO applies at once. If the count has already passed
     * it, the pulse lasts for the whole period. So the old width goes in ahead of a shorter one.
     */
    if (state->pulse_ticks < state->written_ticks) {
        write_register(SAMPLE, state->written_ticks);
    }
    write_register(SAMPLE, state->pulse_ticks);
    state->written_ticks = state->pulse_ticks;
}

static bool apply(pwm_setting_t setting, uint32_t *hz)
{
    if (setting.hz == 0) {
        if (state->has_pad) {
            stop();
        }
        return true;
    }
    soc_prepare(config->soc); /* The app may have used the pad as a plain pin meanwhile. */
    state->has_pad = true;
    uint32_t divider = config->clock_hz / setting.hz / TICKS_MAX + 1;
    uint32_t period_ticks = divide_to_nearest(config->clock_hz, (uint64_t)divider * setting.hz);
    uint32_t pulse_ticks = divide_to_nearest((uint64_t)period_ticks * setting.duty, PWM_DUTY_FULL);
    uint32_t control = RUNS_IN_EVERY_MODE | (setting.invert ? INVERTED : 0) | FROM_CLOCK_ROOT |
                       (divider - 1) << DIVIDER_SHIFT | ENABLED;
    *hz = divide_to_nearest(config->clock_hz, (uint64_t)divider * period_ticks);
    if (control != state->control || period_ticks != state->period_ticks) {
        return start(control, period_ticks, pulse_ticks);
    }
    state->pulse_ticks = pulse_ticks;
    update_pulse();
    return true;
}

void notified(microkit_channel channel)
{
    (void)channel; /* Only the timer's driver can signal us. */
    update_pulse();
}

void init(void)
{
    state = (state_t *)config->state.start;
    show_settings();
    update_pulse();
}
