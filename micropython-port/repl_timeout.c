#include "micropython-port/repl_timeout.h"

#include "py/mphal.h"

#include "lib/timer.h"
#include "micropython-port/interpreter.h"
#include "micropython-port/keyboard.h"
#include "micropython-port/parts.h"
#include "micropython-port/repl_timeout_config.h"

static uint64_t deadline_ns = TIME_NEVER;
static uint32_t typed_before; /* Noise on the line, long before the failure, is nobody's typing. */
static bool has_passed;

void repl_timeout_cancel(void)
{
    deadline_ns = TIME_NEVER;
}

bool repl_timeout_has_passed(void)
{
    return has_passed;
}

static uint64_t due_ns(void)
{
    return deadline_ns;
}

static void end_if_due(void)
{
    if (keyboard_typed_count() != typed_before) {
        repl_timeout_cancel();
    }
    if (deadline_ns != TIME_NEVER && timer_now_ns() >= deadline_ns) {
        repl_timeout_cancel();
        has_passed = true;
        mp_hal_stdout_tx_str("\r\n"); /* after the prompt */
        app_reset(APP_RESET_HARD);
    }
}

void repl_timeout_start(void)
{
    static python_part_t part = {.poll = end_if_due, .due_ns = due_ns, .stop = repl_timeout_cancel};
    const repl_timeout_config_t *config = app_part(REPL_TIMEOUT_PART);
    if (config == NULL) {
        return;
    }
    typed_before = keyboard_typed_count();
    mp_printf(&mp_plat_print, "The app has failed. It restarts in %u s, unless you press a key.\n",
              (unsigned)config->seconds);
    deadline_ns = timer_now_ns() + config->seconds * NS_PER_S;
    python_register(&part);
}
