/* Puts the failure of the app's program in the journal. What fails at the REPL is only output. */
#pragma once

#include "py/obj.h"

/* Around boot.py and main.py, or the script. */
void failures_begin_program(void);
void failures_end_program(void);

/* Prints an exception that nothing has caught, and records it if it ends the program. */
void failures_print(const mp_print_t *print, mp_obj_t exception);

/* Whether it was Ctrl-C that ended the program. */
bool failures_was_interrupted(void);

/* For a program whose PD lives on, so that the supervisor hears of no status. */
void failures_note_status(uint8_t status);

/* Ends the PD, and tells the supervisor whether the journal has the failure already. */
_Noreturn void failures_exit(uint8_t status);
