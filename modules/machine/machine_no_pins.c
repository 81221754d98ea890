/* What an app with no pins has in the place of modules/machine/gpio/. */
#include "extmod/modmachine.h"
#include "py/runtime.h"

#include "modules/machine/machine.h"

static mp_obj_t refuse(size_t count, const mp_obj_t *arguments)
{
    (void)count, (void)arguments;
    raise_not_granted("gpio",
                      "this app is granted no pins: add gpio = { pins = [...] } to system.toml");
}

static mp_obj_t refuse_bus(const mp_obj_type_t *type, size_t count, size_t keywords,
                           const mp_obj_t *arguments)
{
    (void)type, (void)keywords;
    return refuse(count, arguments);
}

/* A PinBase needs no grant. */
static mp_obj_t time_pulse(size_t count, const mp_obj_t *arguments)
{
    return mp_call_function_n_kw(MP_OBJ_FROM_PTR(&machine_time_pulse_us_obj), count, 0, arguments);
}

#define WEAK __attribute__((weak))

WEAK MP_DEFINE_CONST_OBJ_TYPE(machine_soft_i2c_bus_type, MP_QSTR_SoftI2C, MP_TYPE_FLAG_NONE,
                              make_new, refuse_bus);
WEAK MP_DEFINE_CONST_OBJ_TYPE(machine_soft_spi_bus_type, MP_QSTR_SoftSPI, MP_TYPE_FLAG_NONE,
                              make_new, refuse_bus);
WEAK MP_DEFINE_CONST_FUN_OBJ_VAR(machine_time_pulse_obj, 0, time_pulse);
WEAK MP_DEFINE_CONST_FUN_OBJ_VAR(machine_send_bitstream_obj, 0, refuse);
WEAK MP_DEFINE_CONST_FUN_OBJ_VAR(machine_dht_readinto_obj, 0, refuse);
WEAK MP_DEFINE_CONST_FUN_OBJ_VAR(machine_dht_answer_obj, 0, refuse);
WEAK MP_DEFINE_CONST_FUN_OBJ_VAR(machine_onewire_reset_obj, 0, refuse);
WEAK MP_DEFINE_CONST_FUN_OBJ_VAR(machine_onewire_exchange_obj, 0, refuse);
