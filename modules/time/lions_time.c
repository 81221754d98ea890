/* `_lions_time`: what local time and NTP need of the calendar and the clock. */
#include "micropython-port/module.h"

#include "micropython-port/builtin/calendar.h"
#include "runtime/clock.h"

static mp_obj_t time_may_be_local(void)
{
    return mp_obj_new_bool(calendar_may_be_local());
}
static MP_DEFINE_CONST_FUN_OBJ_0(time_may_be_local_obj, time_may_be_local);

/* steer(counter_ns, time_ns, rate_ppb, step) */
static mp_obj_t time_steer(size_t count, const mp_obj_t *arguments)
{
    (void)count;
    clock_target_t target = {.counter_ns = mp_obj_get_int(arguments[0]),
                             .time_ns = mp_obj_get_int(arguments[1]),
                             .rate_ppb = mp_obj_get_int(arguments[2])};
    clock_steer(target, mp_obj_is_true(arguments[3]));
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(time_steer_obj, 4, 4, time_steer);

/* (counter_ns, time_ns, rate_ppb, is_steered), all of one moment */
static mp_obj_t time_reading(void)
{
    clock_reading_t now = clock_read();
    mp_obj_t items[] = {mp_obj_new_int_from_uint(now.counter_ns),
                        mp_obj_new_int_from_uint(now.time_ns), mp_obj_new_int(now.rate_ppb),
                        mp_obj_new_bool(now.is_steered)};
    return mp_obj_new_tuple(MP_ARRAY_SIZE(items), items);
}
static MP_DEFINE_CONST_FUN_OBJ_0(time_reading_obj, time_reading);

static const mp_rom_map_elem_t time_globals_table[] = {
    {MP_ROM_QSTR(MP_QSTR___name__), MP_ROM_QSTR(MP_QSTR__lions_time)},
    {MP_ROM_QSTR(MP_QSTR_may_be_local), MP_ROM_PTR(&time_may_be_local_obj)},
    {MP_ROM_QSTR(MP_QSTR_reading), MP_ROM_PTR(&time_reading_obj)},
    {MP_ROM_QSTR(MP_QSTR_steer), MP_ROM_PTR(&time_steer_obj)},
    {MP_ROM_QSTR(MP_QSTR_timegm), MP_ROM_PTR(&time_timegm_obj)},
};
static MP_DEFINE_CONST_DICT(time_globals, time_globals_table);

const mp_obj_module_t lions_time_module = {{&mp_type_module}, (mp_obj_dict_t *)&time_globals};
MP_REGISTER_MODULE(MP_QSTR__lions_time, lions_time_module);
