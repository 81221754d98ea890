/* `_lions_identity`: the board's serial number. */
#include "micropython-port/module.h"

#include "runtime/identity.h"

static mp_obj_t serial_number(void)
{
    return mp_obj_new_str_from_cstr(identity_get()->serial_number);
}
static MP_DEFINE_CONST_FUN_OBJ_0(serial_number_obj, serial_number);

static const mp_rom_map_elem_t identity_globals_table[] = {
    {MP_ROM_QSTR(MP_QSTR___name__), MP_ROM_QSTR(MP_QSTR__lions_identity)},
    {MP_ROM_QSTR(MP_QSTR_serial_number), MP_ROM_PTR(&serial_number_obj)},
};
static MP_DEFINE_CONST_DICT(identity_globals, identity_globals_table);

const mp_obj_module_t lions_identity_module = {{&mp_type_module},
                                               (mp_obj_dict_t *)&identity_globals};
MP_REGISTER_MODULE(MP_QSTR__lions_identity, lions_identity_module);
