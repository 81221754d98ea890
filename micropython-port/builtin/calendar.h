/* Seconds and dates. Local time is UTC unless TZ is set: see modules/time/_local_time.py. */
#pragma once

#include "py/obj.h"

/* False only if local time is certainly UTC, so that such an app loads no Python for it. */
bool calendar_may_be_local(void);

MP_DECLARE_CONST_FUN_OBJ_VAR_BETWEEN(time_gmtime_obj);
MP_DECLARE_CONST_FUN_OBJ_VAR_BETWEEN(time_localtime_obj);
MP_DECLARE_CONST_FUN_OBJ_1(time_timegm_obj);
MP_DECLARE_CONST_FUN_OBJ_1(time_mktime_obj);
