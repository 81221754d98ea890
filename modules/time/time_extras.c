/* The names of `time` that are written in Python. */
#include "micropython-port/module_extras.h"

static const module_extra_t extras[] = {
    {MP_QSTR_strftime, MP_QSTR__strftime},       {MP_QSTR_asctime, MP_QSTR__strftime},
    {MP_QSTR_ctime, MP_QSTR__strftime},          {MP_QSTR_strptime, MP_QSTR__struct_time},
    {MP_QSTR_struct_time, MP_QSTR__struct_time}, {MP_QSTR_tzname, MP_QSTR__struct_time},
    {MP_QSTR_timezone, MP_QSTR__struct_time},    {MP_QSTR_altzone, MP_QSTR__struct_time},
    {MP_QSTR_daylight, MP_QSTR__struct_time},    {MP_QSTR_tzset, MP_QSTR__local_time},
    {MP_QSTR_monotonic, MP_QSTR__monotonic},     {MP_QSTR_monotonic_ns, MP_QSTR__monotonic},
    {MP_QSTR_perf_counter, MP_QSTR__monotonic},  {MP_QSTR_perf_counter_ns, MP_QSTR__monotonic},
};
DEFINE_MODULE_EXTRAS(time_extras, extras)
MP_REGISTER_MODULE_DELEGATION(mp_module_time, time_extras);
