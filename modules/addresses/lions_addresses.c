/* `_lions_addresses`: checks the text of an `address_file`, and puts it into effect. */
#include "micropython-port/module.h"

#include "runtime/addresses/kept.h"
#include "runtime/app.h"

static const address_file_config_t *granted(void)
{
    const address_file_config_t *config = app_part("address_file");
    if (config == NULL) {
        raise_with_cause(EPERM, "to keep addresses, give the app an address_file in system.toml");
    }
    return config;
}

/* The file's path, and a list of the interfaces that the app may set: "" is its own. */
static mp_obj_t grant(void)
{
    const address_file_config_t *config = granted();
    mp_obj_t items[] = {mp_obj_new_str_from_cstr(config->path), mp_obj_new_list(0, NULL)};
    if (app_config->net.granted) {
        mp_obj_list_append(items[1], MP_OBJ_NEW_QSTR(MP_QSTR_));
    }
    for (size_t index = 0; index < ADDRESS_FOLLOWERS_MAX; index++) {
        if (config->followers[index].table[0] != '\0') {
            mp_obj_list_append(items[1], mp_obj_new_str_from_cstr(config->followers[index].table));
        }
    }
    return mp_obj_new_tuple(MP_ARRAY_SIZE(items), items);
}
static MP_DEFINE_CONST_FUN_OBJ_0(grant_obj, grant);

static address_plan_t plan_of(mp_obj_t file)
{
    granted();
    size_t bytes;
    const char *text = mp_obj_str_get_data(file, &bytes);
    address_plan_t plan;
    settings_fault_t fault;
    int result = addresses_parse(text, bytes, &plan, &fault);
    if (result == -EINVAL) {
        mp_obj_t what = mp_obj_new_str_from_cstr(fault.what);
        nlr_raise(mp_obj_new_exception_arg1(&mp_type_ValueError, what));
    }
    raise_if_negative(result);
    return plan;
}

static mp_obj_t check(mp_obj_t file)
{
    plan_of(file);
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_1(check_obj, check);

static mp_obj_t use(mp_obj_t file, mp_obj_t with_own)
{
    address_plan_t plan = plan_of(file);
    addresses_use(&plan, mp_obj_is_true(with_own));
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_2(use_obj, use);

static const mp_rom_map_elem_t addresses_globals_table[] = {
    {MP_ROM_QSTR(MP_QSTR___name__), MP_ROM_QSTR(MP_QSTR__lions_addresses)},
    {MP_ROM_QSTR(MP_QSTR_grant), MP_ROM_PTR(&grant_obj)},
    {MP_ROM_QSTR(MP_QSTR_check), MP_ROM_PTR(&check_obj)},
    {MP_ROM_QSTR(MP_QSTR_use), MP_ROM_PTR(&use_obj)},
};
static MP_DEFINE_CONST_DICT(addresses_globals, addresses_globals_table);

const mp_obj_module_t lions_addresses_module = {{&mp_type_module},
                                                (mp_obj_dict_t *)&addresses_globals};
MP_REGISTER_MODULE(MP_QSTR__lions_addresses, lions_addresses_module);
