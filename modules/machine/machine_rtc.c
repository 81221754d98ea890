/* machine.RTC: the time of day, and a little memory that outlasts a reset. */
#include <string.h>

#include "modules/machine/bus_calls.h"
#include "modules/machine/machine.h"

#include "lib/timer.h"
#include "micropython-port/builtin/calendar.h"
#include "runtime/clock.h"

#define MEMORY_BYTES_MAX 2048 /* as on an ESP32 */

/* (year, month, day, weekday, hour, minute, second, microseconds) */
static mp_obj_t rtc_datetime(size_t count, const mp_obj_t *arguments)
{
    mp_obj_t *given;
    if (count == 1) {
        uint64_t now_ns = clock_time_ns();
        mp_obj_t now =
            call_frozen(MP_QSTR_time, MP_QSTR_gmtime, mp_obj_new_int_from_uint(now_ns / NS_PER_S));
        mp_obj_get_array_fixed_n(now, 8, &given);
        mp_obj_t fraction = mp_obj_new_int_from_uint(now_ns % NS_PER_S / NS_PER_US);
        mp_obj_t items[] = {given[0], given[1], given[2], given[6],
                            given[3], given[4], given[5], fraction};
        return mp_obj_new_tuple(8, items);
    }
    mp_obj_get_array_fixed_n(arguments[1], 8, &given);
    mp_obj_t items[] = {given[0], given[1], given[2], given[4],
                        given[5], given[6], given[3], given[3]};
    uint64_t us = mp_obj_get_int(given[7]); /* before timegm, where an __int__ could empty a list */
    uint64_t seconds = mp_obj_get_int(
        mp_call_function_1(MP_OBJ_FROM_PTR(&time_timegm_obj), mp_obj_new_tuple(8, items)));
    if (seconds >= INT64_MAX / NS_PER_S || us >= NS_PER_S / NS_PER_US) {
        mp_raise_ValueError(MP_ERROR_TEXT("the time is out of range"));
    }
    clock_set_ns(seconds * NS_PER_S + us * NS_PER_US);
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(rtc_datetime_obj, 1, 2, rtc_datetime);

/* (year, month, day[, hour[, minute[, second[, microseconds[, time zone]]]]]) */
static mp_obj_t rtc_init(mp_obj_t self, mp_obj_t time)
{
    size_t count;
    mp_obj_t *given;
    mp_obj_get_array(time, &count, &given);
    if (count < 3 || count > 8) {
        mp_raise_ValueError(MP_ERROR_TEXT("a time is (year, month, day) and up to 5 more items"));
    }
    mp_obj_t items[] = {given[0], given[1], given[2], [7] = MP_OBJ_NULL};
    items[3] = MP_OBJ_NEW_SMALL_INT(0);
    for (size_t index = 3; index < 7; index++) {
        items[index + 1] = index < count ? given[index] : MP_OBJ_NEW_SMALL_INT(0);
    }
    return rtc_datetime(2, (mp_obj_t[]){self, mp_obj_new_tuple(8, items)});
}
static MP_DEFINE_CONST_FUN_OBJ_2(rtc_init_obj, rtc_init);

/* It is outside the heap, so it lasts until the PD restarts. */
static mp_obj_t rtc_memory(size_t count, const mp_obj_t *arguments)
{
    static uint8_t memory[MEMORY_BYTES_MAX];
    static size_t used_bytes;
    if (count == 1) {
        return mp_obj_new_bytes(memory, used_bytes);
    }
    mp_buffer_info_t data;
    mp_get_buffer_raise(arguments[1], &data, MP_BUFFER_READ);
    if (data.len > sizeof(memory)) {
        mp_raise_msg_varg(&mp_type_ValueError, MP_ERROR_TEXT("the memory holds %d bytes"),
                          MEMORY_BYTES_MAX);
    }
    used_bytes = data.len;
    memcpy(memory, data.len > 0 ? data.buf : "", data.len);
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(rtc_memory_obj, 1, 2, rtc_memory);

static mp_obj_t rtc_make_new(const mp_obj_type_t *type, size_t count, size_t keywords,
                             const mp_obj_t *arguments)
{
    (void)arguments;
    mp_arg_check_num(count, keywords, 0, 1, false);
    return mp_obj_malloc(mp_obj_base_t, type);
}

static const mp_rom_map_elem_t rtc_methods_table[] = {
    {MP_ROM_QSTR(MP_QSTR_datetime), MP_ROM_PTR(&rtc_datetime_obj)},
    {MP_ROM_QSTR(MP_QSTR_init), MP_ROM_PTR(&rtc_init_obj)},
    {MP_ROM_QSTR(MP_QSTR_memory), MP_ROM_PTR(&rtc_memory_obj)},
};
static MP_DEFINE_CONST_DICT(rtc_methods, rtc_methods_table);

MP_DEFINE_CONST_OBJ_TYPE(machine_clock_type, MP_QSTR_RTC, MP_TYPE_FLAG_NONE, make_new, rtc_make_new,
                         locals_dict, &rtc_methods);
