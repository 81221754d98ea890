/*
 * Which module an import gets. The app's own comes before a built-in one of that name, but built-in
 * modules import only each other, so that they go on working.
 *
 * sys.modules holds what the app sees. A built-in module that one of the app's has pushed out of it
 * is kept in a table of its own.
 */
#include <string.h>

#include "extmod/vfs.h"
#include "py/bc.h"
#include "py/builtin.h"
#include "py/cstack.h"
#include "py/objmodule.h"
#include "py/runtime.h"

#include "micropython-port/built_in_import.h"
#include "micropython-port/files/calls.h"
#include "micropython-port/imports/import.h"
#include "micropython-port/imports/lacking.h"
#include "micropython-port/imports/search.h"
#include "micropython-port/objects/exceptions.h"
#include "micropython-port/parts.h"
#include "micropython-port/threads.h"

#define UNRIVALLED_SLOTS 64
#define MARK MP_QSTR___built_in__ /* among the globals of each frozen module */

struct import_tables {
    mp_map_t hidden; /* built-in modules, by name */
    mp_map_t homes;  /* of a package with a relative __path__: the current folder at its import */
    /* Names that the app's folders were found not to have, while `path_digest` has held. */
    size_t path_digest;
    qstr_short_t unrivalled[UNRIVALLED_SLOTS];
};
MP_REGISTER_ROOT_POINTER(struct import_tables *import_tables);

/* These have no rivals, as in CPython. */
static const qstr core_names[] = {MP_QSTR_sys, MP_QSTR_builtins, MP_QSTR_micropython,
                                  MP_QSTR___main__};

/* With a "u" in front, each of these is the built-in module, whatever the app has. */
static const qstr names_with_u[] = {
    MP_QSTR_array,     MP_QSTR_binascii, MP_QSTR_collections, MP_QSTR_cryptolib, MP_QSTR_errno,
    MP_QSTR_fb,        MP_QSTR_hashlib,  MP_QSTR_heapq,       MP_QSTR_io,        MP_QSTR_json,
    MP_QSTR_machine,   MP_QSTR_os,       MP_QSTR_platform,    MP_QSTR_random,    MP_QSTR_re,
    MP_QSTR_select,    MP_QSTR_socket,   MP_QSTR_struct,      MP_QSTR_sys,       MP_QSTR_time,
    MP_QSTR_websocket,
};

/*
 * Built-in modules must use the same event loop, Microdot and templates as the app does. So a true
 * copy of one of these, which is known by a module inside it, serves everyone.
 */
static const struct {
    qstr name;
    const char *witness;
} shared_packages[] = {
    {MP_QSTR_asyncio, "asyncio.core"},
    {MP_QSTR_microdot, "microdot.microdot"},
    {MP_QSTR_utemplate, "utemplate.recompile"},
};

static struct import_tables *tables(void)
{
    if (MP_STATE_PORT(import_tables) == NULL) {
        MP_STATE_PORT(import_tables) = m_new0(struct import_tables, 1);
    }
    return MP_STATE_PORT(import_tables);
}

static mp_map_t *loaded(void)
{
    return &MP_STATE_VM(mp_loaded_modules_dict).map;
}

static mp_obj_t get(const mp_map_t *map, qstr name)
{
    mp_map_elem_t *entry = mp_map_lookup((mp_map_t *)map, MP_OBJ_NEW_QSTR(name), MP_MAP_LOOKUP);
    return entry != NULL ? entry->value : MP_OBJ_NULL;
}

static void put(mp_map_t *map, qstr name, mp_obj_t value)
{
    mp_map_lookup(map, MP_OBJ_NEW_QSTR(name), MP_MAP_LOOKUP_ADD_IF_NOT_FOUND)->value = value;
}

static const mp_map_t *globals_of(mp_obj_t module)
{
    return module != MP_OBJ_NULL && mp_obj_is_exact_type(module, &mp_type_module)
               ? &mp_obj_module_get_globals(module)->map
               : &mp_const_empty_map;
}

static bool is_built_in(mp_obj_t module)
{
    const mp_map_t *globals = globals_of(module);
    return globals != &mp_const_empty_map && (globals->is_fixed || get(globals, MARK));
}

/* Unlike what a program stores in sys.modules, which replaces a module for everyone. */
static bool is_frozen_as(mp_obj_t module, qstr name)
{
    return get(globals_of(module), MARK) == MP_OBJ_NEW_QSTR(name);
}

static bool is_own_as(mp_obj_t module, qstr name)
{
    const mp_map_t *globals = globals_of(module);
    return get(globals, MP_QSTR___name__) == MP_OBJ_NEW_QSTR(name) && !is_built_in(module) &&
           (get(globals, MP_QSTR___file__) || get(globals, MP_QSTR___path__));
}

static mp_obj_t new_module(qstr name, const found_t *found)
{
    mp_module_context_t *context = m_new_obj(mp_module_context_t);
    context->module =
        (mp_obj_module_t){{&mp_type_module}, mp_obj_new_dict(MICROPY_MODULE_DICT_SIZE)};
    mp_map_t *globals = &context->module.globals->map;
    put(globals, MP_QSTR___name__, MP_OBJ_NEW_QSTR(name));
    if (found_is_frozen(found)) {
        put(globals, MARK, MP_OBJ_NEW_QSTR(name));
    }
    if (found->kind != FOUND_FILE) {
        put(globals, MP_QSTR___path__, mp_obj_new_str(found->file.buf, found->folder_bytes));
        if (!found_is_frozen(found) && found->file.buf[0] != '/') {
            mp_obj_t home = mp_vfs_getcwd();
            put(&tables()->homes, name, home);
        }
    }
    return MP_OBJ_FROM_PTR(context);
}

static void forget(mp_map_t *table, qstr name)
{
    mp_map_lookup(table, MP_OBJ_NEW_QSTR(name), MP_MAP_LOOKUP_REMOVE_IF_FOUND);
}

static mp_obj_t load(qstr name, found_t *found)
{
    mp_cstack_check();
    mp_obj_t module = new_module(name, found);
    mp_obj_t holder = get(loaded(), name);
    if (is_frozen_as(holder, name) && !found_is_frozen(found)) {
        put(&tables()->hidden, name, holder);
    }
    mp_map_t *table = holder && found_is_frozen(found) ? &tables()->hidden : loaded();
    put(table, name, module);
    nlr_buf_t handler;
    if (nlr_push(&handler) != 0) {
        forget(table, name);
        nlr_jump(handler.ret_val);
    }
    if (found->kind != FOUND_BARE_FOLDER) {
        mp_import_load(module, &found->file);
    }
    nlr_pop();
    mp_obj_t now = get(table, name); /* A module may put something else in its own place. */
    return now != MP_OBJ_NULL && !is_own_as(now, name) ? now : module;
}

/* It pays no heed to what a program has stored in sys.modules. MP_OBJ_NULL if there is none. */
static mp_obj_t find_built_in(qstr name)
{
    mp_obj_t module = get(&mp_builtin_module_map, name);
    if (module != MP_OBJ_NULL) {
        return mp_module_get_builtin(name, false);
    }
    if ((module = get(&tables()->hidden, name)) ||
        is_frozen_as(module = get(loaded(), name), name)) {
        return module;
    }
    found_t found = search_in(FROZEN_FOLDER, qstr_str(name));
    if (found.kind <= FOUND_BARE_FOLDER && get(&mp_builtin_extensible_module_map, name)) {
        return mp_module_get_builtin(name, true);
    }
    return found.kind != FOUND_NOTHING ? load(name, &found) : MP_OBJ_NULL;
}

static bool has_built_in(qstr name)
{
    return get(&mp_builtin_extensible_module_map, name) || get(&mp_builtin_module_map, name) ||
           is_frozen_as(get(loaded(), name), name) ||
           search_in(FROZEN_FOLDER, qstr_str(name)).kind != FOUND_NOTHING;
}

/* Of everything on which a search of sys.path depends. */
static size_t path_digest(void)
{
    size_t count;
    mp_obj_t *folders;
    mp_obj_get_array(mp_sys_path, &count, &folders);
    size_t digest = files_modules_version();
    for (size_t index = 0; index < count; index++) {
        const char *folder = mp_obj_str_get_str(folders[index]);
        do {
            digest = digest * 131 + (uint8_t)*folder + 1;
        } while (*folder++ != '\0');
    }
    for (mp_vfs_mount_t *mount = MP_STATE_VM(vfs_mount_table); mount != NULL; mount = mount->next) {
        digest = digest * 131 + (uintptr_t)mount;
    }
    return digest;
}

/* An import inside a function runs often, and must not search the disks each time. */
static found_t find_rival(qstr name)
{
    struct import_tables *known = tables();
    size_t digest = path_digest();
    size_t slot = 0;
    if (known->path_digest != digest) {
        known->path_digest = digest;
        memset(known->unrivalled, 0, sizeof(known->unrivalled));
    }
    for (; slot < UNRIVALLED_SLOTS - 1 && known->unrivalled[slot] != MP_QSTRnull; slot++) {
        if (known->unrivalled[slot] == name) {
            return (found_t){.kind = FOUND_NOTHING};
        }
    }
    found_t found = search_for_rival(name);
    if (found.kind == FOUND_NOTHING && known->path_digest == digest) {
        known->unrivalled[slot] = name;
    }
    return found;
}

/* The name of the built-in module that this name always means, or MP_QSTRnull. */
static qstr forced_name(qstr name)
{
    for (size_t index = 0; index < MP_ARRAY_SIZE(core_names); index++) {
        if (name == core_names[index]) {
            return name;
        }
    }
    const char *text = qstr_str(name);
    for (size_t index = 0; text[0] == 'u' && index < MP_ARRAY_SIZE(names_with_u); index++) {
        if (strcmp(text + 1, qstr_str(names_with_u[index])) == 0) {
            return names_with_u[index];
        }
    }
    return MP_QSTRnull;
}

static mp_obj_t find_forced(qstr name)
{
    bool is_in_c = get(&mp_builtin_extensible_module_map, name) != MP_OBJ_NULL;
    return is_in_c ? mp_module_get_builtin(name, true) : find_built_in(name);
}

static mp_obj_t find_for_app(qstr name)
{
    if (mp_obj_len(mp_sys_path) == MP_OBJ_NEW_SMALL_INT(0) && has_built_in(name)) {
        return find_built_in(name); /* MicroPython's way to ask for the built-in one */
    }
    mp_obj_t module = get(loaded(), name);
    if (module != MP_OBJ_NULL && !is_frozen_as(module, name)) {
        return module;
    }
    qstr forced = forced_name(name);
    if (forced != MP_QSTRnull) {
        return find_forced(forced);
    }
    bool has_two = has_built_in(name);
    found_t found = has_two ? find_rival(name) : search_sys_path(qstr_str(name));
    if (found.kind != FOUND_NOTHING) {
        return load(name, &found);
    }
    return has_two ? find_built_in(name) : MP_OBJ_NULL;
}

static bool is_shared_copy(qstr name, qstr importer)
{
    for (size_t index = 0; index < MP_ARRAY_SIZE(shared_packages); index++) {
        if (name == shared_packages[index].name &&
            strncmp(qstr_str(importer), qstr_str(name), qstr_len(name)) != 0) {
            return (is_own_as(get(loaded(), name), name) || find_rival(name).kind) &&
                   search_sys_path(shared_packages[index].witness).kind == FOUND_FILE;
        }
    }
    return false;
}

static mp_obj_t find_for_built_in(qstr name, qstr importer)
{
    if (is_shared_copy(name, importer)) {
        return find_for_app(name);
    }
    mp_obj_t module = get(loaded(), name);
    if (module != MP_OBJ_NULL && !is_own_as(module, name) && !get(&tables()->hidden, name)) {
        return module;
    }
    qstr forced = forced_name(name);
    return forced != MP_QSTRnull ? find_forced(forced) : find_built_in(name);
}

static found_t search_in_package(mp_obj_t package, qstr name)
{
    mp_obj_t path[2];
    mp_load_method_maybe(package, MP_QSTR___path__, path);
    if (path[0] == MP_OBJ_NULL) {
        return (found_t){.kind = FOUND_NOTHING};
    }
    mp_obj_t folder = path[0];
    mp_obj_t package_name = get(globals_of(package), MP_QSTR___name__);
    if (mp_obj_is_qstr(package_name) && mp_obj_str_get_str(folder)[0] != '/') {
        mp_obj_t home = get(&tables()->homes, MP_OBJ_QSTR_VALUE(package_name));
        if (home != MP_OBJ_NULL && !mp_obj_equal(home, mp_vfs_getcwd())) {
            vstr_t whole;
            vstr_init(&whole, 32);
            const char *start = mp_obj_str_get_str(home);
            vstr_printf(&whole, "%s/%s", start[1] != '\0' ? start : "", mp_obj_str_get_str(folder));
            folder = mp_obj_new_str_from_vstr(&whole);
        }
    }
    return search_in(mp_obj_str_get_str(folder), qstr_str(name));
}

static mp_obj_t load_into(mp_obj_t package, qstr full_name, qstr name, found_t *found)
{
    if (found->kind == FOUND_NOTHING) {
        return MP_OBJ_NULL;
    }
    mp_obj_t module = load(full_name, found);
    if (!is_built_in(package) || !globals_of(package)->is_fixed) {
        mp_store_attr(package, name, module);
    }
    return module;
}

static mp_obj_t find_in_built_in(mp_obj_t package, qstr full_name, qstr name, bool is_for_app)
{
    mp_obj_t module = get(loaded(), full_name);
    if (module != MP_OBJ_NULL && !is_own_as(module, full_name) &&
        !get(&tables()->hidden, full_name)) {
        return module;
    }
    if (get(&tables()->hidden, full_name)) {
        return get(&tables()->hidden, full_name);
    }
    found_t found = search_in(FROZEN_FOLDER, qstr_str(full_name));
    if (found.kind != FOUND_NOTHING) {
        return load_into(package, full_name, name, &found);
    }
    if (globals_of(package)->is_fixed) { /* os.path */
        mp_obj_t attribute[2];
        mp_load_method_maybe(package, name, attribute);
        if (is_built_in(attribute[0])) {
            return attribute[0];
        }
    }
    if (!is_for_app || module != MP_OBJ_NULL) {
        return is_for_app ? module : MP_OBJ_NULL;
    }
    found = search_sys_path(qstr_str(full_name)); /* The app adds to it, as urllib/urequest.py. */
    return load_into(package, full_name, name, &found);
}

static mp_obj_t find_inside(mp_obj_t package, qstr full_name, qstr name, bool is_for_app)
{
    if (is_built_in(package)) {
        return find_in_built_in(package, full_name, name, is_for_app);
    }
    mp_obj_t module = get(loaded(), full_name);
    if (module != MP_OBJ_NULL && !is_frozen_as(module, full_name)) {
        return module;
    }
    found_t found = search_in_package(package, name);
    return found.kind != FOUND_NOTHING ? load_into(package, full_name, name, &found) : module;
}

static mp_obj_t required(mp_obj_t module, qstr name)
{
    if (module == MP_OBJ_NULL || module == mp_const_none) {
        import_explain_missing_module(name);
        mp_raise_msg_varg(&mp_type_ModuleNotFoundError, MP_ERROR_TEXT("no module named '%q'"),
                          name);
    }
    return module;
}

/* A module is in sys.modules while its code runs, so other threads must wait for it here. */
mp_obj_t mp_port_import(qstr full_name, qstr name, mp_obj_t package, bool is_statement)
{
    CLAIM_FOR_BLOCK(qstr_str(full_name));
    mp_obj_t mark = get(&mp_globals_get()->map, MARK);
    bool is_for_app = !mp_obj_is_qstr(mark);
    if (package != MP_OBJ_NULL) {
        return required(find_inside(package, full_name, name, is_for_app || !is_statement),
                        full_name);
    }
    mp_obj_t module = is_for_app ? MP_OBJ_NULL : find_for_built_in(name, MP_OBJ_QSTR_VALUE(mark));
    /* With a call of __import__, a built-in module loads what the app has named. */
    if (is_for_app || (module == MP_OBJ_NULL && !is_statement)) {
        module = find_for_app(name);
    }
    return required(module, name);
}

mp_obj_t import_built_in(qstr full_name)
{
    const char *text = qstr_str(full_name);
    const char *dot = strrchr(text, '.');
    mp_obj_t package = dot != NULL ? import_built_in(qstr_from_strn(text, dot - text)) : NULL;
    CLAIM_FOR_BLOCK(text);
    if (package == NULL) {
        return required(find_for_built_in(full_name, MP_QSTR_), full_name);
    }
    return required(find_inside(package, full_name, qstr_from_str(dot + 1), false), full_name);
}

static void forget_tables(void)
{
    MP_STATE_PORT(import_tables) = NULL;
    overlay_note_change();
}

__attribute__((constructor)) static void register_part(void)
{
    static python_part_t part = {.stop = forget_tables};
    python_register(&part);
}
