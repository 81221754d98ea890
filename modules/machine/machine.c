/* The module `machine`. To an app, the machine is its own PD. */
#include "modules/machine/machine.h"

#include "extmod/modmachine.h"
#include "py/mphal.h"

#include "micropython-port/built_in_import.h"
#include "micropython-port/module.h"

#include "lib/timer.h"
#include "micropython-port/interpreter.h"
#include "runtime/clock.h"
#include "runtime/watchdog.h"

static mp_obj_t machine_reset(void)
{
    app_reset(APP_RESET_HARD);
}
static MP_DEFINE_CONST_FUN_OBJ_0(reset_obj, machine_reset);

static mp_obj_t machine_soft_reset(void)
{
    app_request_soft_reset();
    mp_raise_type(&mp_type_SystemExit);
}
static MP_DEFINE_CONST_FUN_OBJ_0(soft_reset_obj, machine_soft_reset);

static mp_obj_t machine_reset_cause(void)
{
    if (app_reset_cause() == APP_RESET_POWER && watchdog_caused_reset()) {
        return mp_obj_new_int(APP_RESET_WATCHDOG);
    }
    return mp_obj_new_int(app_reset_cause());
}
static MP_DEFINE_CONST_FUN_OBJ_0(reset_cause_obj, machine_reset_cause);

static mp_obj_t machine_unique_id(void)
{
    return mp_obj_new_bytes(app_config->unique_id, sizeof(app_config->unique_id));
}
static MP_DEFINE_CONST_FUN_OBJ_0(unique_id_obj, machine_unique_id);

/* Programs count on it to return soon, as it does on boards with a millisecond tick. */
static mp_obj_t machine_idle(void)
{
    wait_interruptibly(timer_now_ns() + NS_PER_MS);
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_0(idle_obj, machine_idle);

/* Apart from the scheduler's own count, since a running callback holds a lock too. */
static unsigned irq_locks;

static void forget_locks(void)
{
    irq_locks = 0;
}

/* It holds scheduled callbacks back, but not Ctrl-C. */
static mp_obj_t machine_disable_irq(void)
{
    static python_part_t part = {.stop = forget_locks};
    python_register(&part);
    irq_locks++;
    mp_sched_lock();
    return mp_obj_new_int(0);
}
static MP_DEFINE_CONST_FUN_OBJ_0(disable_irq_obj, machine_disable_irq);

static mp_obj_t machine_enable_irq(mp_obj_t state)
{
    (void)state;
    if (irq_locks > 0) {
        irq_locks--;
        mp_sched_unlock();
    }
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_1(enable_irq_obj, machine_enable_irq);

static mp_obj_t call_time(qstr function, mp_obj_t argument)
{
    mp_obj_t time = import_built_in(MP_QSTR_time);
    return mp_call_function_1(mp_load_attr(time, function), argument);
}

/* (year, month, day, weekday, hour, minute, second, microseconds) */
static mp_obj_t rtc_datetime(size_t count, const mp_obj_t *arguments)
{
    mp_obj_t *given;
    if (count == 1) {
        uint64_t now_ns = clock_time_ns();
        mp_obj_t now = call_time(MP_QSTR_gmtime, mp_obj_new_int_from_uint(now_ns / NS_PER_S));
        mp_obj_get_array_fixed_n(now, 8, &given);
        mp_obj_t fraction = mp_obj_new_int_from_uint(now_ns % NS_PER_S / NS_PER_US);
        mp_obj_t items[] = {given[0], given[1], given[2], given[6],
                            given[3], given[4], given[5], fraction};
        return mp_obj_new_tuple(8, items);
    }
    mp_obj_get_array_fixed_n(arguments[1], 8, &given);
    mp_obj_t items[] = {given[0], given[1], given[2], given[4],
                        given[5], given[6], given[3], given[3]};
    uint64_t seconds = mp_obj_get_int(call_time(MP_QSTR_mktime, mp_obj_new_tuple(8, items)));
    uint64_t us = mp_obj_get_int(given[7]);
    if (seconds >= INT64_MAX / NS_PER_S || us >= NS_PER_S / NS_PER_US) {
        mp_raise_ValueError(MP_ERROR_TEXT("the time is out of range"));
    }
    clock_set_ns(seconds * NS_PER_S + us * NS_PER_US);
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(rtc_datetime_obj, 1, 2, rtc_datetime);

static mp_obj_t rtc_make_new(const mp_obj_type_t *type, size_t count, size_t keywords,
                             const mp_obj_t *arguments)
{
    (void)arguments;
    mp_arg_check_num(count, keywords, 0, 1, false);
    return mp_obj_malloc(mp_obj_base_t, type);
}

static const mp_rom_map_elem_t rtc_methods_table[] = {
    {MP_ROM_QSTR(MP_QSTR_datetime), MP_ROM_PTR(&rtc_datetime_obj)},
};
static MP_DEFINE_CONST_DICT(rtc_methods, rtc_methods_table);

static MP_DEFINE_CONST_OBJ_TYPE(rtc_type, MP_QSTR_RTC, MP_TYPE_FLAG_NONE, make_new, rtc_make_new,
                                locals_dict, &rtc_methods);

static const mp_rom_map_elem_t machine_globals_table[] = {
    {MP_ROM_QSTR(MP_QSTR___name__), MP_ROM_QSTR(MP_QSTR_machine)},
    {MP_ROM_QSTR(MP_QSTR_reset), MP_ROM_PTR(&reset_obj)},
    {MP_ROM_QSTR(MP_QSTR_soft_reset), MP_ROM_PTR(&soft_reset_obj)},
    {MP_ROM_QSTR(MP_QSTR_reset_cause), MP_ROM_PTR(&reset_cause_obj)},
    {MP_ROM_QSTR(MP_QSTR_unique_id), MP_ROM_PTR(&unique_id_obj)},
    {MP_ROM_QSTR(MP_QSTR_idle), MP_ROM_PTR(&idle_obj)},
    {MP_ROM_QSTR(MP_QSTR_disable_irq), MP_ROM_PTR(&disable_irq_obj)},
    {MP_ROM_QSTR(MP_QSTR_enable_irq), MP_ROM_PTR(&enable_irq_obj)},
    {MP_ROM_QSTR(MP_QSTR_RTC), MP_ROM_PTR(&rtc_type)},
    {MP_ROM_QSTR(MP_QSTR_Timer), MP_ROM_PTR(&machine_soft_timer_type)},
    {MP_ROM_QSTR(MP_QSTR_WDT), MP_ROM_PTR(&machine_watchdog_type)},
    {MP_ROM_QSTR(MP_QSTR_I2C), MP_ROM_PTR(&machine_i2c_bus_type)},
    {MP_ROM_QSTR(MP_QSTR_Pin), MP_ROM_PTR(&machine_gpio_pin_type)},
    {MP_ROM_QSTR(MP_QSTR_UART), MP_ROM_PTR(&machine_uart_port_type)},
    {MP_ROM_QSTR(MP_QSTR_SPI), MP_ROM_PTR(&machine_spi_bus_type)},
    {MP_ROM_QSTR(MP_QSTR_CAN), MP_ROM_PTR(&machine_can_bus_type)},
    {MP_ROM_QSTR(MP_QSTR_PWM), MP_ROM_PTR(&machine_pwm_output_type)},
    {MP_ROM_QSTR(MP_QSTR_ADC), MP_ROM_PTR(&machine_adc_input_type)},
    {MP_ROM_QSTR(MP_QSTR_PinBase), MP_ROM_PTR(&machine_pinbase_type)},
    {MP_ROM_QSTR(MP_QSTR_Signal), MP_ROM_PTR(&machine_signal_type)},
    {MP_ROM_QSTR(MP_QSTR_time_pulse_us), MP_ROM_PTR(&machine_time_pulse_us_obj)},
    {MP_ROM_QSTR(MP_QSTR_mem8), MP_ROM_PTR(&machine_mem8_obj)},
    {MP_ROM_QSTR(MP_QSTR_mem16), MP_ROM_PTR(&machine_mem16_obj)},
    {MP_ROM_QSTR(MP_QSTR_mem32), MP_ROM_PTR(&machine_mem32_obj)},
    {MP_ROM_QSTR(MP_QSTR_PWRON_RESET), MP_ROM_INT(APP_RESET_POWER)},
    {MP_ROM_QSTR(MP_QSTR_HARD_RESET), MP_ROM_INT(APP_RESET_HARD)},
    {MP_ROM_QSTR(MP_QSTR_WDT_RESET), MP_ROM_INT(APP_RESET_WATCHDOG)},
    {MP_ROM_QSTR(MP_QSTR_SOFT_RESET), MP_ROM_INT(APP_RESET_SOFT)},
};
static MP_DEFINE_CONST_DICT(machine_globals, machine_globals_table);

const mp_obj_module_t machine_module = {{&mp_type_module}, (mp_obj_dict_t *)&machine_globals};
MP_REGISTER_EXTENSIBLE_MODULE(MP_QSTR_machine, machine_module);
