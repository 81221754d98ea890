/* `_lions_update`: the app's standing with the updater. */
#include "micropython-port/module.h"

#include "runtime/update/trial.h"

/* (version, on trial). A true argument confirms that version. */
static mp_obj_t update_call(mp_obj_t confirms)
{
    trial_standing_t standing = mp_obj_is_true(confirms) ? trial_confirm() : trial_standing();
    mp_obj_t items[] = {mp_obj_new_int_from_uint(standing.version),
                        mp_obj_new_bool(standing.on_trial)};
    return mp_obj_new_tuple(MP_ARRAY_SIZE(items), items);
}
static MP_DEFINE_CONST_FUN_OBJ_1(update_call_obj, update_call);

/* An update_verdict_t. */
static mp_obj_t update_roll_back(mp_obj_t of_image)
{
    return MP_OBJ_NEW_SMALL_INT(trial_roll_back(mp_obj_is_true(of_image)));
}
static MP_DEFINE_CONST_FUN_OBJ_1(update_roll_back_obj, update_roll_back);

static const mp_rom_map_elem_t update_globals_table[] = {
    {MP_ROM_QSTR(MP_QSTR___name__), MP_ROM_QSTR(MP_QSTR__lions_update)},
    {MP_ROM_QSTR(MP_QSTR_call), MP_ROM_PTR(&update_call_obj)},
    {MP_ROM_QSTR(MP_QSTR_roll_back), MP_ROM_PTR(&update_roll_back_obj)},
    {MP_ROM_QSTR(MP_QSTR_NOT_GRANTED), MP_ROM_INT(UPDATE_NOT_GRANTED)},
    {MP_ROM_QSTR(MP_QSTR_NOTHING_EARLIER), MP_ROM_INT(UPDATE_NOTHING_EARLIER)},
    {MP_ROM_QSTR(MP_QSTR_BUSY), MP_ROM_INT(UPDATE_BUSY)},
};
static MP_DEFINE_CONST_DICT(update_globals, update_globals_table);

const mp_obj_module_t lions_update_module = {{&mp_type_module}, (mp_obj_dict_t *)&update_globals};
MP_REGISTER_MODULE(MP_QSTR__lions_update, lions_update_module);
