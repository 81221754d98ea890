/* MicroPython's hardware layer: clocks, waits and output. keyboard.c has input. */
#include <string.h>

#include "py/mphal.h"
#include "shared/runtime/pyexec.h"

#include "lib/timer.h"
#include "micropython-port/dupterm.h"
#include "micropython-port/parts.h"
#include "micropython-port/shell.h"
#include "runtime/clock.h"
#include "runtime/console.h"

uint64_t mp_hal_time_ns(void)
{
    return clock_time_ns();
}

mp_uint_t mp_hal_ticks_ms(void)
{
    return timer_now_ns() / NS_PER_MS;
}

mp_uint_t mp_hal_ticks_us(void)
{
    return timer_now_ns() / NS_PER_US;
}

mp_uint_t mp_hal_ticks_cpu(void)
{
    return arch_counter();
}

static void delay(uint64_t count, uint64_t unit_ns)
{
    uint64_t delay_ns = count > TIME_NEVER / unit_ns ? TIME_NEVER : count * unit_ns;
    uint64_t deadline_ns = timer_add_ns(timer_now_ns(), delay_ns);
    do {
        wait_as(WAIT_FOR_TIME, deadline_ns);
    } while (timer_now_ns() < deadline_ns);
}

void mp_hal_delay_ms(mp_uint_t ms)
{
    delay(ms, NS_PER_MS);
}

void mp_hal_delay_us(mp_uint_t us)
{
    delay(us, NS_PER_US);
}

void mp_hal_wait_ms(mp_uint_t timeout_ms)
{
    /* From the last whole millisecond, which is where the caller's own count started. */
    uint64_t now_ms = timer_now_ns() / NS_PER_MS;
    bool endless = timeout_ms > TIME_NEVER / NS_PER_MS - now_ms;
    wait_as(WAIT_FOR_POLL, endless ? TIME_NEVER : (now_ms + timeout_ms) * NS_PER_MS);
}

/* Each change of mode prints something, so a shared console hears of it in time. */
static void follow_repl_mode(void)
{
    console_set_raw(pyexec_mode_kind == PYEXEC_MODE_RAW_REPL);
}

mp_uint_t mp_hal_stdout_tx_strn(const char *text, size_t bytes)
{
    if (!shell_show(text, bytes, false)) {
        follow_repl_mode();
        console_write(text, bytes);
    }
    dupterm_write(text, bytes, false);
    return bytes;
}

void mp_hal_stdout_tx_str(const char *text)
{
    mp_hal_stdout_tx_strn(text, strlen(text));
}

void mp_hal_stdout_tx_strn_cooked(const char *text, size_t bytes)
{
    if (!shell_show(text, bytes, true)) {
        follow_repl_mode();
        console_write_text(text, bytes);
    }
    dupterm_write(text, bytes, true);
}
