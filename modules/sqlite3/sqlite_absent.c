/* `_lions_sqlite` in an app that does not link SQLite. binding/module.c takes its place. */
#include "py/obj.h"

static const mp_rom_map_elem_t absent_globals_table[] = {
    {MP_ROM_QSTR(MP_QSTR___name__), MP_ROM_QSTR(MP_QSTR__lions_sqlite)},
    {MP_ROM_QSTR(MP_QSTR_VERSION), MP_ROM_NONE},
};
static MP_DEFINE_CONST_DICT(absent_globals, absent_globals_table);

__attribute__((weak))
const mp_obj_module_t lions_sqlite_module = {{&mp_type_module}, (mp_obj_dict_t *)&absent_globals};
MP_REGISTER_MODULE(MP_QSTR__lions_sqlite, lions_sqlite_module);
