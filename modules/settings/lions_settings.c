/* `_lions_settings`: the parser of a board's settings, and the name of their file. */
#include "micropython-port/module.h"

#include "runtime/app.h"
#include "runtime/settings.h"
#include "runtime/settings_config.h"

static mp_obj_t env_file(void)
{
    const env_file_config_t *config = app_part("env_file");
    return config != NULL ? mp_obj_new_str_from_cstr(config->path) : mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_0(env_file_obj, env_file);

static mp_obj_t report_missing(mp_obj_t path)
{
    settings_report_missing(mp_obj_str_get_str(path));
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_1(report_missing_obj, report_missing);

/* A fault is ValueError(line, what). */
static mp_obj_t parse(mp_obj_t data, mp_obj_t with_tables)
{
    size_t bytes;
    const char *text = mp_obj_str_get_data(data, &bytes);
    char *entries = m_new(char, bytes + 1);
    settings_fault_t fault;
    ssize_t count = settings_parse(text, bytes, mp_obj_is_true(with_tables), entries, &fault);
    if (count < 0) {
        mp_obj_t arguments[] = {mp_obj_new_int(fault.line), mp_obj_new_str_from_cstr(fault.what)};
        nlr_raise(mp_obj_new_exception_args(&mp_type_ValueError, 2, arguments));
    }
    return mp_obj_new_str(entries, count);
}
static MP_DEFINE_CONST_FUN_OBJ_2(parse_obj, parse);

static const mp_rom_map_elem_t settings_globals_table[] = {
    {MP_ROM_QSTR(MP_QSTR___name__), MP_ROM_QSTR(MP_QSTR__lions_settings)},
    {MP_ROM_QSTR(MP_QSTR_BYTES_MAX), MP_ROM_INT(SETTINGS_BYTES_MAX)},
    {MP_ROM_QSTR(MP_QSTR_env_file), MP_ROM_PTR(&env_file_obj)},
    {MP_ROM_QSTR(MP_QSTR_parse), MP_ROM_PTR(&parse_obj)},
    {MP_ROM_QSTR(MP_QSTR_report_missing), MP_ROM_PTR(&report_missing_obj)},
};
static MP_DEFINE_CONST_DICT(settings_globals, settings_globals_table);

const mp_obj_module_t lions_settings_module = {{&mp_type_module},
                                               (mp_obj_dict_t *)&settings_globals};
MP_REGISTER_MODULE(MP_QSTR__lions_settings, lions_settings_module);
