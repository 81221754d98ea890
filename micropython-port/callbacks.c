/*
 * Runs what the scheduler holds: the callbacks of timers and pins, and micropython.schedule's.
 *
 * A callback's exception is printed and goes no further. Ctrl-C is meant for the whole program,
 * though, and a slow callback would otherwise take every one.
 */
#include "micropython-port/callbacks.h"

#include "py/runtime.h"

#include "micropython-port/keyboard.h"
#include "micropython-port/reports.h"
#include "micropython-port/threads.h"
#include "runtime/events.h"

unsigned callbacks_started;

static void pass_on_or_print(mp_obj_t exception)
{
    if (exception == MP_OBJ_FROM_PTR(&MP_STATE_VM(mp_kbd_exception)) &&
        !keyboard_is_between_programs()) {
        mp_sched_exception(exception);
        events_note();
    } else {
        io_report(mp_obj_print_exception, exception);
    }
}

void mp_port_run_callback(mp_obj_t function, mp_obj_t argument)
{
    callbacks_started++;
    keyboard_note_callback(true);
    nlr_buf_t handler;
    if (nlr_push(&handler) == 0) {
        mp_call_function_1(function, argument);
        keyboard_note_callback(false);
        if (keyboard_is_between_programs()) {
            mp_handle_pending(true); /* A late Ctrl-C would otherwise end the REPL. */
        }
        nlr_pop();
    } else {
        keyboard_note_callback(false);
        pass_on_or_print(MP_OBJ_FROM_PTR(handler.ret_val));
    }
    if (threads_exist) {
        events_note(); /* It may have set a flag that one of them polls. */
    }
}
