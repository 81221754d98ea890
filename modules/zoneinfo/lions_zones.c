/* `_lions_zones`: the time zones that the app carries. */
#include "micropython-port/module.h"

#include "lib/bundle.h"

/* The entry of the bundle that has the app's time zones. docs/reference/formats.md describes it. */
#define ZONES_ENTRY "//zones"

static mp_obj_t zones(void)
{
    const bundle_entry_t *entry = bundle_find(ZONES_ENTRY, sizeof(ZONES_ENTRY) - 1);
    if (entry == NULL) {
        return mp_const_empty_bytes;
    }
    return mp_obj_new_memoryview('B', entry->data_bytes, (void *)bundle_at(entry->data_offset));
}
static MP_DEFINE_CONST_FUN_OBJ_0(zones_obj, zones);

static const mp_rom_map_elem_t zones_globals_table[] = {
    {MP_ROM_QSTR(MP_QSTR___name__), MP_ROM_QSTR(MP_QSTR__lions_zones)},
    {MP_ROM_QSTR(MP_QSTR_zones), MP_ROM_PTR(&zones_obj)},
};
static MP_DEFINE_CONST_DICT(zones_globals, zones_globals_table);

const mp_obj_module_t lions_zones_module = {{&mp_type_module}, (mp_obj_dict_t *)&zones_globals};
MP_REGISTER_MODULE(MP_QSTR__lions_zones, lions_zones_module);
