/* What the interpreter says of a program's failure. It goes to sys.stderr, or else the console. */
#pragma once

#include "py/obj.h"

typedef void (*printer_t)(const mp_print_t *print, mp_obj_t object);

void io_report(printer_t printer, mp_obj_t object);
void io_print_uncaught(mp_obj_t exception);
void io_print_exit_message(mp_obj_t message);
