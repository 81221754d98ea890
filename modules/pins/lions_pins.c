/* The waveforms on which `onewire` and `dht` are built. */
#include "modules/machine/machine.h"

static const mp_rom_map_elem_t globals_table[] = {
    {MP_ROM_QSTR(MP_QSTR___name__), MP_ROM_QSTR(MP_QSTR__lions_pins)},
    {MP_ROM_QSTR(MP_QSTR_onewire_reset), MP_ROM_PTR(&machine_onewire_reset_obj)},
    {MP_ROM_QSTR(MP_QSTR_onewire_exchange), MP_ROM_PTR(&machine_onewire_exchange_obj)},
    {MP_ROM_QSTR(MP_QSTR_dht_answer), MP_ROM_PTR(&machine_dht_answer_obj)},
};
static MP_DEFINE_CONST_DICT(globals, globals_table);

const mp_obj_module_t lions_pins_module = {{&mp_type_module}, (mp_obj_dict_t *)&globals};
MP_REGISTER_MODULE(MP_QSTR__lions_pins, lions_pins_module);
