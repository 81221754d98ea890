/* os.dupterm: streams that get a copy of the console's output, and add to its input. */
#pragma once

#include "py/obj.h"

MP_DECLARE_CONST_FUN_OBJ_VAR_BETWEEN(dupterm_obj);
MP_DECLARE_CONST_FUN_OBJ_1(dupterm_notify_obj);

/* Neither of these raises. In text, each newline goes out as CRLF. */
void dupterm_write(const char *data, size_t bytes, bool is_text);

/* For a reader of the keyboard who is about to wait. True if it is worth looking again. */
bool dupterm_take_byte(void);
