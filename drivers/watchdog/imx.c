/*
 * The i.MX watchdog. It resets the whole board, and nothing can stop it once it runs.
 *
 * The hardware's period is set once, from the first time-out, to between 1 and 8 seconds. For a
 * longer time-out this driver serves it, for the last time one period before the deadline. It also
 * keeps a watchdog quiet that the boot loader has started.
 *
 * The power chip resets the board by cutting the SoC's power, which clears TIMED_OUT. So while an
 * app has the watchdog running, a word of the SNVS says so: that block's supply stays on.
 *
 * Maps:   its registers, and the SNVS's.
 * Trusts: its client, with the power to reset the board.
 */
#include "drivers/watchdog/config.h"
#include "lib/soc.h"
#include "lib/supervisor.h"
#include "lib/timer.h"
#include "lib/watchdog.h"

enum {
    CONTROL = 0x0,
    SERVICE = 0x2,
    RESET_STATUS = 0x4,
    POWER_DOWN_COUNTER = 0x8,
};

#define ENABLED (1U << 2)
/* Only the power chip, through this pin, resets all of an i.MX 8M board. */
#define SIGNAL_ON_PIN (1U << 3)
#define NO_RESET_NOW (3U << 4)
#define TIMED_OUT (1U << 1)
/* QEMU keeps neither at a reset. So lionpy leaves this in SERVICE, where silicon has 0. */
#define TIMED_OUT_IN_QEMU 0xd06
#define SNVS_LAST_SPARE_WORD 0x9c
#define WAS_RUNNING 0x57444f47U
#define TICK_NS (NS_PER_S / 2)
#define TICKS_MIN 2U
#define TICKS_MAX 16U

typedef struct {
    uint64_t period_ns; /* 0 until it runs */
    uint64_t deadline_ns;
    bool started, caused_reset, period_is_ours;
} state_t;

static const watchdog_driver_config_t *const config = PD_CONFIG;
static state_t *state;

static void serve_hardware(void)
{
    mmio_write16(config->device.registers + SERVICE, 0x5555);
    mmio_write16(config->device.registers + SERVICE, 0xaaaa);
    uint64_t now_ns = timer_now_ns();
    if (now_ns + state->period_ns < state->deadline_ns) {
        uint64_t to_last_ns = state->deadline_ns - state->period_ns - now_ns;
        uint64_t half_ns = state->period_ns / 2;
        timer_set_timeout(config->timer, to_last_ns < half_ns ? to_last_ns : half_ns);
    }
}

static bool was_running(void)
{
    return config->snvs != 0 && mmio_read32(config->snvs + SNVS_LAST_SPARE_WORD) == WAS_RUNNING;
}

static void note_running(bool running)
{
    if (config->snvs != 0) {
        mmio_write32(config->snvs + SNVS_LAST_SPARE_WORD, running ? WAS_RUNNING : 0);
    }
}

static void feed(uint64_t timeout_ns)
{
    state->deadline_ns = timer_add_ns(timer_now_ns(), timeout_ns);
    if (!state->period_is_ours) {
        uint64_t ticks = timeout_ns / TICK_NS;
        ticks = ticks < TICKS_MIN ? TICKS_MIN : ticks > TICKS_MAX ? TICKS_MAX : ticks;
        state->period_ns = ticks * TICK_NS;
        mmio_write16(config->device.registers + CONTROL,
                     (ticks - 1) << 8 | NO_RESET_NOW | SIGNAL_ON_PIN | ENABLED);
        state->period_is_ours = true;
        note_running(true);
    }
    serve_hardware();
}

microkit_msginfo protected(microkit_channel client, microkit_msginfo request)
{
    (void)client;
    uint64_t label = microkit_msginfo_get_label(request);
    if (label == WATCHDOG_FEED) {
        feed(microkit_mr_get(0));
    }
    microkit_mr_set(0, state->caused_reset);
    return microkit_msginfo_new(label <= WATCHDOG_CAUSED_RESET ? 0 : PD_BAD_REQUEST, 1);
}

/* An alarm may be a little late. One that is a whole tick late must not put the reset off. */
void notified(microkit_channel channel)
{
    (void)channel;
    if (state->period_ns != 0 && timer_now_ns() + state->period_ns - TICK_NS < state->deadline_ns) {
        serve_hardware();
    }
}

void init(void)
{
    uintptr_t registers = config->device.registers;
    state = (state_t *)config->state.start;
    soc_prepare(config->soc);
    if (!state->started) {
        uint16_t control = mmio_read16(registers + CONTROL);
        state->caused_reset = (mmio_read16(registers + RESET_STATUS) & TIMED_OUT) ||
                              was_running() ||
                              mmio_read16(registers + SERVICE) == TIMED_OUT_IN_QEMU;
        state->period_ns = control & ENABLED ? ((control >> 8) + 1) * TICK_NS : 0;
        state->deadline_ns = TIME_NEVER;
        mmio_write16(registers + POWER_DOWN_COUNTER, 0); /* It would fire 16 s after reset. */
        state->started = true;
    }
    note_running(state->period_is_ours);
    start_cause_t cause = state->caused_reset ? START_BOARD_WATCHDOG : START_POWER_ON;
    pd_call(PD_SUPERVISOR_CHANNEL, SUPERVISOR_NOTE_BOOT, cause); /* for the other apps */
    notified(config->timer);
}
