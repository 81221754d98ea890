/* What MicroPython's own files use, by way of port-io.patch. */
#pragma once

#include "py/obj.h"

#include "micropython-port/reports.h"

/* A request to a file's ioctl, beside MicroPython's own. Its argument is the new size. */
#define IO_STREAM_TRUNCATE 64

MP_DECLARE_CONST_FUN_OBJ_KW(io_open_obj);
MP_DECLARE_CONST_FUN_OBJ_KW(io_print_obj);

/* sys.print_exception. A `file` of None is sys.stdout. */
void io_print_exception(mp_obj_t exception, mp_obj_t file);
