/* The port's part of `time`. MicroPython includes it in its own module. */
#pragma once

#include "py/mphal.h"
#include "py/runtime.h"

#include "micropython-port/builtin/calendar.h"

static mp_obj_t mp_time_time_get(void)
{
    return mp_obj_new_int_from_uint(mp_hal_time_ns() / 1000000000);
}

static void mp_time_sleep(mp_obj_t seconds)
{
    mp_float_t us = mp_obj_get_float(seconds) * 1e6;
    if (!(us >= 0)) {
        mp_raise_ValueError(MP_ERROR_TEXT("sleep length must be non-negative"));
    }
    mp_hal_delay_us(us < 1e18 ? (mp_uint_t)us : (mp_uint_t)1e18);
}

#define MICROPY_PY_TIME_EXTRA_GLOBALS                                                              \
    {MP_ROM_QSTR(MP_QSTR_gmtime), MP_ROM_PTR(&time_gmtime_obj)},                                   \
        {MP_ROM_QSTR(MP_QSTR_localtime), MP_ROM_PTR(&time_localtime_obj)},                         \
        {MP_ROM_QSTR(MP_QSTR_mktime), MP_ROM_PTR(&time_mktime_obj)},
