#include "micropython-port/shell.h"

#include <string.h>

#include "py/mpconfig.h"
#include "py/obj.h"
#include "shared/readline/readline.h"
#include "shared/runtime/pyexec.h"

#include "lib/shell_link.h"
#include "lib/timer.h"
#include "micropython-port/keyboard.h"
#include "runtime/app.h"
#include "runtime/events.h"

/* A tool cannot do with a part of its answer, and in the raw REPL no program is kept waiting. */
#define RAW_PATIENCE_NS (10 * NS_PER_S)

static const shell_link_t *agent;
static bool is_at_repl;
static bool has_typed;       /* and some of that may still be unread */
static bool stopped_program; /* or has taken over a REPL that was waiting */
static bool is_stalled;

static bool is_typing(void)
{
    return agent != NULL && agent->page->state == SHELL_TYPING;
}

static bool is_raw(void)
{
    return pyexec_mode_kind == PYEXEC_MODE_RAW_REPL;
}

static void take_input(uint64_t now_ns)
{
    (void)now_ns;
    uint32_t unread_bytes = serial_length(&agent->input);
    uint32_t count = 0;
    if (is_typing()) {
        for (; count < unread_bytes && keyboard_has_room(); count++) {
            uint8_t byte = serial_peek(&agent->input, count);
            stopped_program |= is_at_repl || byte == CHAR_CTRL_C;
            has_typed = true;
            keyboard_queue(byte);
        }
    } else if (has_typed) { /* Half a command must not wait for whoever comes next. */
        has_typed = false;
        keyboard_forget();
    }
    if (count > 0 && serial_consume(&agent->input, count)) {
        microkit_notify(agent->input.channel);
    }
}

bool shell_init(void)
{
    static events_part_t part = {.poll = take_input};
    agent = app_part("shell");
    if (agent != NULL) {
        events_register(&part);
    }
    return agent != NULL;
}

static bool wait_for_room(void)
{
    microkit_notify(agent->output.channel);
    uint64_t deadline_ns = timer_now_ns() + RAW_PATIENCE_NS;
    while (serial_request_room(&agent->output) == 0) {
        if (!is_typing() || timer_now_ns() >= deadline_ns) {
            return false;
        }
        events_wait_aside(deadline_ns);
    }
    return true;
}

static void queue_output(const char *text, size_t bytes)
{
    while (bytes > 0) {
        uint32_t room = serial_room(&agent->output);
        is_stalled = room == 0 && (is_stalled || !is_raw() || !wait_for_room());
        if (is_stalled) {
            agent->page->lost_bytes += bytes;
            return;
        }
        uint32_t count = MIN(room, bytes);
        for (uint32_t index = 0; index < count; index++) {
            serial_put(&agent->output, index, text[index]);
        }
        serial_publish(&agent->output, count);
        text += count;
        bytes -= count;
    }
}

bool shell_show(const char *text, size_t bytes, bool is_text)
{
    if (agent == NULL || agent->page->state == SHELL_CLOSED) {
        return false;
    }
    const char *end = text + bytes;
    const char *newline;
    while (is_text && text < end && (newline = memchr(text, '\n', end - text)) != NULL) {
        queue_output(text, newline - text);
        queue_output("\r\n", 2);
        text = newline + 1;
    }
    queue_output(text, end - text);
    if (!is_stalled) {
        microkit_notify(agent->output.channel);
    }
    return is_raw() && stopped_program;
}

bool shell_wants_repl(void)
{
    return stopped_program || is_typing();
}

void shell_note_start(void)
{
    is_at_repl = false;
    stopped_program &= is_raw(); /* After a reset from the raw REPL, main.py does not run. */
}

void shell_note_repl(void)
{
    is_at_repl = true;
    stopped_program |= is_typing() || !app_config->repl;
}

bool shell_was_left(void)
{
    return stopped_program && !is_typing();
}
