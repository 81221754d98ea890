/* The types of `_thread`. */
#pragma once

#include "py/obj.h"

#define LOCK_TIMEOUT_MAX_S 9223372036 /* as CPython's: what a signed count of nanoseconds holds */

extern const mp_obj_type_t thread_lock_type, thread_rlock_type;
