/* The parts of `machine` that have files of their own. */
#pragma once

#include "py/obj.h"

MP_DECLARE_CONST_FUN_OBJ_VAR_BETWEEN(machine_frequency_obj);
MP_DECLARE_CONST_FUN_OBJ_VAR_BETWEEN(machine_light_sleep_obj);
MP_DECLARE_CONST_FUN_OBJ_VAR_BETWEEN(machine_deep_sleep_obj);

extern const mp_obj_type_t machine_clock_type, machine_soft_timer_type, machine_watchdog_type;
extern const mp_obj_type_t machine_i2c_bus_type, machine_gpio_pin_type;

/* Each is in a folder that only an app with the grant links. Other apps get machine_absent.c's. */
extern const mp_obj_type_t machine_uart_port_type, machine_spi_bus_type, machine_can_bus_type;
extern const mp_obj_type_t machine_pwm_output_type, machine_adc_input_type;

/* These are in modules/machine/gpio/. An app with no pins gets machine_no_pins.c's. */
extern const mp_obj_type_t machine_soft_i2c_bus_type, machine_soft_spi_bus_type;
extern const mp_obj_fun_builtin_var_t machine_time_pulse_obj, machine_send_bitstream_obj;
extern const mp_obj_fun_builtin_var_t machine_dht_readinto_obj, machine_dht_answer_obj;
extern const mp_obj_fun_builtin_var_t machine_onewire_reset_obj, machine_onewire_exchange_obj;

/* Of a Pin, a pin's name or its number. It does not look at the grant. */
uint8_t machine_pin_number(mp_obj_t id);
_Noreturn void raise_pin_not_granted(uint8_t number);

/*
 * Raises OSError(EPERM) with the cause that `format` gives, and then the board's devices whose
 * names start with `kind`, or all of them if it has no such device.
 */
__attribute__((format(printf, 2, 3))) _Noreturn void raise_not_granted(const char *kind,
                                                                       const char *format, ...);
