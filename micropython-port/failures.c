#include "micropython-port/failures.h"

#include <stdio.h>

#include "py/runtime.h"

#include "lib/pd.h"
#include "lib/supervisor.h"
#include "runtime/journal.h"

#define OMISSION "\n...\n"
#define OMISSION_BYTES (sizeof(OMISSION) - 1)
#define HALF_BYTES ((JOURNAL_TEXT_BYTES_MAX - OMISSION_BYTES) / 2)
#define DROP_BYTES 64 /* at a time */

static bool is_running, is_recorded, was_interrupted, has_failed;

/*
 * A long traceback loses its middle. What stays is its start and its last frames, or for a long
 * message the start and the end of that.
 */
static struct {
    char text[JOURNAL_TEXT_BYTES_MAX];
    size_t bytes;
} traceback;

static void keep(char character)
{
    if (traceback.bytes == sizeof(traceback.text)) {
        char *second_half = traceback.text + HALF_BYTES + OMISSION_BYTES;
        memcpy(traceback.text + HALF_BYTES, OMISSION, OMISSION_BYTES);
        traceback.bytes -= DROP_BYTES;
        memmove(second_half, second_half + DROP_BYTES,
                traceback.text + traceback.bytes - second_half);
    }
    traceback.text[traceback.bytes++] = character;
}

static void keep_and_print(void *onward, const char *text, size_t bytes)
{
    for (size_t index = 0; index < bytes; index++) {
        keep(text[index]);
    }
    const mp_print_t *print = onward;
    journal_mute(true);
    print->print_strn(print->data, text, bytes);
    journal_mute(false);
}

/* For `lionpy status`, to which a PD that waits at its REPL would look healthy. */
static void tell_supervisor(bool is_failure)
{
    if (has_failed != is_failure) {
        has_failed = is_failure;
        pd_call(PD_SUPERVISOR_CHANNEL, SUPERVISOR_NOTE_FAILED, is_failure);
    }
}

void failures_begin_program(void)
{
    tell_supervisor(false);
    is_running = true;
    is_recorded = was_interrupted = false;
}

void failures_end_program(void)
{
    is_running = false;
    journal_mute(false); /* Printing may have raised. */
    journal_end_line();
}

void failures_print(const mp_print_t *print, mp_obj_t exception)
{
    was_interrupted |= is_running && mp_obj_exception_match(
                                         exception, MP_OBJ_FROM_PTR(&mp_type_KeyboardInterrupt));
    if (!is_running || was_interrupted || journal_config == NULL) {
        mp_obj_print_exception(print, exception);
        return;
    }
    traceback.bytes = 0;
    mp_obj_print_exception(&(mp_print_t){(void *)print, keep_and_print}, exception);
    traceback.bytes -= traceback.bytes > 0; /* its last newline */
    journal_add_failure(JOURNAL_EXCEPTION, traceback.text, traceback.bytes);
    is_recorded = true;
}

bool failures_was_interrupted(void)
{
    return was_interrupted;
}

void failures_note_status(uint8_t status)
{
    tell_supervisor(true);
    if (!is_recorded) {
        char text[32];
        int bytes = snprintf(text, sizeof(text), "ended with status %u", status);
        journal_add_failure(JOURNAL_EXIT, text, bytes);
        is_recorded = true;
    }
}

void failures_exit(uint8_t status)
{
    journal_end_line();
    pd_report(PD_REPORT_EXIT, status, is_recorded);
    __builtin_trap(); /* The supervisor stops us before it would answer. */
}
