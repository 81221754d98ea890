#include "micropython-port/builtin/calendar.h"

#include <time.h>

#include "py/mphal.h"
#include "py/runtime.h"

#include "lib/bundle.h"
#include "micropython-port/built_in_import.h"
#include "micropython-port/numbers/conversion.h"

#define CALENDAR_SECONDS_MAX 253402300799 /* the end of the year 9999 */

/* The bundle has this empty entry if the environment may start with a TZ. */
#define LOCAL_TIME_ENTRY "//local-time"

static mp_obj_t time_gmtime(size_t count, const mp_obj_t *arguments)
{
    mp_obj_t given = count == 0 || arguments[0] == mp_const_none
                         ? mp_obj_new_int_from_uint(mp_hal_time_ns() / 1000000000)
                         : arguments[0];
    mp_float_t exact = mp_obj_get_float(given);
    if (!(exact >= -CALENDAR_SECONDS_MAX && exact <= CALENDAR_SECONDS_MAX)) {
        mp_raise_msg(&mp_type_OverflowError, MP_ERROR_TEXT("timestamp out of range"));
    }
    time_t seconds = (time_t)__builtin_floor(exact);
    struct tm date;
    gmtime_r(&seconds, &date);
    int fields[] = {date.tm_year + 1900, date.tm_mon + 1, date.tm_mday,           date.tm_hour,
                    date.tm_min,         date.tm_sec,     (date.tm_wday + 6) % 7, date.tm_yday + 1};
    mp_obj_t items[MP_ARRAY_SIZE(fields)];
    for (size_t index = 0; index < MP_ARRAY_SIZE(fields); index++) {
        items[index] = mp_obj_new_int(fields[index]);
    }
    return mp_obj_new_tuple(MP_ARRAY_SIZE(items), items);
}
MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(time_gmtime_obj, 0, 1, time_gmtime);

static mp_obj_t time_timegm(mp_obj_t tuple)
{
    size_t count;
    mp_obj_t *items;
    mp_obj_get_array(unwrapped(tuple, &mp_type_tuple), &count, &items);
    if (count != 8 && count != 9) {
        mp_raise_TypeError(MP_ERROR_TEXT("mktime needs a tuple of length 8 or 9"));
    }
    /* Only the month goes through the calendar, so that the other fields may overflow freely. */
    struct tm month = {.tm_year = (int16_t)mp_obj_get_int(items[0]) - 1900,
                       .tm_mon = (int16_t)mp_obj_get_int(items[1]) - 1,
                       .tm_mday = 1};
    static const mp_int_t unit_s[] = {86400, 3600, 60, 1};
    mp_int_t seconds = timegm(&month) - unit_s[0];
    for (size_t index = 0; index < MP_ARRAY_SIZE(unit_s); index++) {
        seconds += (int32_t)mp_obj_get_int(items[2 + index]) * unit_s[index];
    }
    return mp_obj_new_int(seconds);
}
MP_DEFINE_CONST_FUN_OBJ_1(time_timegm_obj, time_timegm);

bool calendar_may_be_local(void)
{
    mp_map_t *loaded = &MP_STATE_VM(mp_loaded_modules_dict).map;
    return bundle_find(LOCAL_TIME_ENTRY, sizeof(LOCAL_TIME_ENTRY) - 1) != NULL ||
           mp_map_lookup(loaded, MP_OBJ_NEW_QSTR(MP_QSTR__local_time), MP_MAP_LOOKUP) != NULL;
}

static mp_obj_t call_local(qstr function, size_t count, const mp_obj_t *arguments)
{
    mp_obj_t module = import_built_in(MP_QSTR__local_time);
    return mp_call_function_n_kw(mp_load_attr(module, function), count, 0, arguments);
}

static mp_obj_t time_localtime(size_t count, const mp_obj_t *arguments)
{
    return calendar_may_be_local() ? call_local(MP_QSTR_localtime, count, arguments)
                                   : time_gmtime(count, arguments);
}
MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(time_localtime_obj, 0, 1, time_localtime);

static mp_obj_t time_mktime(mp_obj_t tuple)
{
    return calendar_may_be_local() ? call_local(MP_QSTR_mktime, 1, &tuple) : time_timegm(tuple);
}
MP_DEFINE_CONST_FUN_OBJ_1(time_mktime_obj, time_mktime);
