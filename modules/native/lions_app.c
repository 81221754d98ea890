/* `_lions_app`: what the system file says about this app. */
#include "modules/native/module.h"

#include "micropython-port/app.h"

static mp_obj_t app_identity(void)
{
    mp_obj_t items[] = {mp_obj_new_str_from_cstr(app_config->name),
                        mp_obj_new_str_from_cstr(app_config->board),
                        mp_obj_new_str_from_cstr(app_config->kernel)};
    return mp_obj_new_tuple(MP_ARRAY_SIZE(items), items);
}
static MP_DEFINE_CONST_FUN_OBJ_0(app_identity_obj, app_identity);

/* Where the app's first NFS export or disk is, or else its own folder. */
static mp_obj_t app_first_mount(void)
{
    const char *nfs = app_config->nfs[0].mount.path;
    const char *disk = app_config->disks[0].mount.path;
    return mp_obj_new_str_from_cstr(*nfs != '\0' ? nfs : *disk != '\0' ? disk : "/rom");
}
static MP_DEFINE_CONST_FUN_OBJ_0(app_first_mount_obj, app_first_mount);

static const mp_rom_map_elem_t app_globals_table[] = {
    {MP_ROM_QSTR(MP_QSTR___name__), MP_ROM_QSTR(MP_QSTR__lions_app)},
    {MP_ROM_QSTR(MP_QSTR_first_mount), MP_ROM_PTR(&app_first_mount_obj)},
    {MP_ROM_QSTR(MP_QSTR_identity), MP_ROM_PTR(&app_identity_obj)},
};
static MP_DEFINE_CONST_DICT(app_globals, app_globals_table);

const mp_obj_module_t lions_app_module = {{&mp_type_module}, (mp_obj_dict_t *)&app_globals};
MP_REGISTER_MODULE(MP_QSTR__lions_app, lions_app_module);
