/* The module `machine`. To an app, the machine is its own PD. */
#include "modules/machine/machine.h"

#include "extmod/modmachine.h"
#include "py/mphal.h"

#include "micropython-port/module.h"

#include "lib/timer.h"
#include "micropython-port/imports/lacking.h"
#include "micropython-port/interpreter.h"
#include "runtime/identity.h"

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
    return mp_obj_new_int(app_reset_cause());
}
static MP_DEFINE_CONST_FUN_OBJ_0(reset_cause_obj, machine_reset_cause);

static mp_obj_t machine_unique_id(void)
{
    return mp_obj_new_bytes(identity_get()->mac, IDENTITY_MAC_BYTES);
}
static MP_DEFINE_CONST_FUN_OBJ_0(unique_id_obj, machine_unique_id);

/* Programs count on it to return soon, as it does on boards with a millisecond tick. */
static mp_obj_t machine_idle(void)
{
    wait_as(WAIT_FOR_TIME, timer_now_ns() + NS_PER_MS);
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

static const mp_rom_map_elem_t machine_globals_table[] = {
    {MP_ROM_QSTR(MP_QSTR___name__), MP_ROM_QSTR(MP_QSTR_machine)},
    {MP_ROM_QSTR(MP_QSTR_reset), MP_ROM_PTR(&reset_obj)},
    {MP_ROM_QSTR(MP_QSTR_soft_reset), MP_ROM_PTR(&soft_reset_obj)},
    {MP_ROM_QSTR(MP_QSTR_reset_cause), MP_ROM_PTR(&reset_cause_obj)},
    {MP_ROM_QSTR(MP_QSTR_unique_id), MP_ROM_PTR(&unique_id_obj)},
    {MP_ROM_QSTR(MP_QSTR_idle), MP_ROM_PTR(&idle_obj)},
    {MP_ROM_QSTR(MP_QSTR_freq), MP_ROM_PTR(&machine_frequency_obj)},
    {MP_ROM_QSTR(MP_QSTR_lightsleep), MP_ROM_PTR(&machine_light_sleep_obj)},
    {MP_ROM_QSTR(MP_QSTR_deepsleep), MP_ROM_PTR(&machine_deep_sleep_obj)},
    {MP_ROM_QSTR(MP_QSTR_disable_irq), MP_ROM_PTR(&disable_irq_obj)},
    {MP_ROM_QSTR(MP_QSTR_enable_irq), MP_ROM_PTR(&enable_irq_obj)},
    {MP_ROM_QSTR(MP_QSTR_RTC), MP_ROM_PTR(&machine_clock_type)},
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
    {MP_ROM_QSTR(MP_QSTR_time_pulse_us), MP_ROM_PTR(&machine_time_pulse_obj)},
    {MP_ROM_QSTR(MP_QSTR_bitstream), MP_ROM_PTR(&machine_send_bitstream_obj)},
    {MP_ROM_QSTR(MP_QSTR_dht_readinto), MP_ROM_PTR(&machine_dht_readinto_obj)},
    {MP_ROM_QSTR(MP_QSTR_SoftI2C), MP_ROM_PTR(&machine_soft_i2c_bus_type)},
    {MP_ROM_QSTR(MP_QSTR_SoftSPI), MP_ROM_PTR(&machine_soft_spi_bus_type)},
    {MP_ROM_QSTR(MP_QSTR_mem8), MP_ROM_PTR(&machine_mem8_obj)},
    {MP_ROM_QSTR(MP_QSTR_mem16), MP_ROM_PTR(&machine_mem16_obj)},
    {MP_ROM_QSTR(MP_QSTR_mem32), MP_ROM_PTR(&machine_mem32_obj)},
    {MP_ROM_QSTR(MP_QSTR_PWRON_RESET), MP_ROM_INT(APP_RESET_POWER)},
    {MP_ROM_QSTR(MP_QSTR_HARD_RESET), MP_ROM_INT(APP_RESET_HARD)},
    {MP_ROM_QSTR(MP_QSTR_WDT_RESET), MP_ROM_INT(APP_RESET_WATCHDOG)},
    {MP_ROM_QSTR(MP_QSTR_DEEPSLEEP_RESET), MP_ROM_INT(APP_RESET_DEEP_SLEEP)},
    {MP_ROM_QSTR(MP_QSTR_SOFT_RESET), MP_ROM_INT(APP_RESET_SOFT)},
};
static MP_DEFINE_CONST_DICT(machine_globals, machine_globals_table);

const mp_obj_module_t machine_module = {{&mp_type_module}, (mp_obj_dict_t *)&machine_globals};
MP_REGISTER_EXTENSIBLE_MODULE(MP_QSTR_machine, machine_module);

void machine_missing_attr(mp_obj_t module, qstr name, mp_obj_t *slots)
{
    (void)module;
    if (slots[0] == MP_OBJ_NULL) {
        machine_explain_missing_name(name);
    }
}
MP_REGISTER_MODULE_DELEGATION(machine_module, machine_missing_attr);
