/* The module, and its connections. */
#include "modules/sqlite3/binding/binding.h"

#include <string.h>

#include "py/cstack.h"
#include "py/objstr.h"

#include "micropython-port/files/overlay.h"

static int open_native(database_t *database, const char *name, int flags, int timeout_ms)
{
    int code = sqlite3_open_v2(name, &database->native, flags, NULL);
    if (code != SQLITE_OK) {
        return code;
    }
    limits_init(database);
    sqlite3_busy_timeout(database->native, timeout_ms);
    hooks_set_progress(database, 0);
    const char *root = overlay_writable_root();
    if (root == NULL || strcmp(root, "/") == 0) { /* The heap is larger than the RAM disk. */
        code = sqlite3_exec(database->native, "PRAGMA temp_store = MEMORY", NULL, NULL, NULL);
    }
    return code;
}

/* open(name, is_uri, timeout_ms, callbacks) */
static mp_obj_t sqlite_open(size_t count, const mp_obj_t *arguments)
{
    (void)count;
    const char *name = text_from_python(arguments[0]);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
    flags |= mp_obj_is_true(arguments[1]) ? SQLITE_OPEN_URI : 0;
    int timeout_ms = int_from_python(arguments[2]);
    if (!mp_obj_is_exact_type(arguments[3], &mp_type_dict)) {
        mp_raise_TypeError(MP_ERROR_TEXT("expected a dict"));
    }
    mp_cstack_check();
    orphans_close();
    orphans_make_room();
    database_t **first = library_start();
    database_t *database = m_new0(database_t, 1);
    database_obj_t *self = mp_obj_malloc_with_finaliser(database_obj_t, &sqlite_database_type);
    self->database = database;
    self->callbacks = arguments[3];
    database->next = *first;
    *first = database;
    database_enter(database, MP_OBJ_NULL);
    int code = open_native(database, name, flags, timeout_ms);
    database_leave(database);
    if (code != SQLITE_OK) {
        char message[128];
        sqlite3_snprintf(sizeof(message), message, "%s", sqlite3_errmsg(database->native));
        database_close(database);
        raise_sqlite(code, message);
    }
    return MP_OBJ_FROM_PTR(self);
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(sqlite_open_obj, 4, 4, sqlite_open);

static mp_obj_t close_database(mp_obj_t self)
{
    database_t *database = database_if_usable(MP_OBJ_TO_PTR(self));
    if (database->depth > 0) {
        raise_sqlite(PROGRAMMING_ERROR, "Cannot close a connection from one of its callbacks.");
    }
    database_close(database);
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_1(close_database_obj, close_database);

static mp_obj_t finalise_database(mp_obj_t self)
{
    orphans_note(&((database_obj_t *)MP_OBJ_TO_PTR(self))->database->is_orphan);
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_1(finalise_database_obj, finalise_database);

/* These only touch a field, so any thread and any callback may call them at any time. */

static sqlite3 *native_of(mp_obj_t self)
{
    return database_if_open(MP_OBJ_TO_PTR(self))->native;
}

static mp_obj_t changes(mp_obj_t self)
{
    return mp_obj_new_int(sqlite3_changes64(native_of(self)));
}
static MP_DEFINE_CONST_FUN_OBJ_1(changes_obj, changes);

static mp_obj_t total_changes(mp_obj_t self)
{
    return mp_obj_new_int(sqlite3_total_changes64(native_of(self)));
}
static MP_DEFINE_CONST_FUN_OBJ_1(total_changes_obj, total_changes);

static mp_obj_t last_row(mp_obj_t self)
{
    return mp_obj_new_int(sqlite3_last_insert_rowid(native_of(self)));
}
static MP_DEFINE_CONST_FUN_OBJ_1(last_row_obj, last_row);

static mp_obj_t in_transaction(mp_obj_t self)
{
    return mp_obj_new_bool(!sqlite3_get_autocommit(native_of(self)));
}
static MP_DEFINE_CONST_FUN_OBJ_1(in_transaction_obj, in_transaction);

static mp_obj_t interrupt(mp_obj_t self)
{
    sqlite3_interrupt(native_of(self));
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_1(interrupt_obj, interrupt);

/* Unlike an interruption, it ends waits too, and leaves cursors that are not running alone. */
static mp_obj_t set_cancelled(mp_obj_t self, mp_obj_t is_cancelled)
{
    ((database_obj_t *)MP_OBJ_TO_PTR(self))->database->is_cancelled = is_cancelled == mp_const_true;
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_2(set_cancelled_obj, set_cancelled);

static mp_obj_t limit(mp_obj_t self, mp_obj_t category_object, mp_obj_t limit_object)
{
    int category = int_from_python(category_object);
    int wanted = int_from_python(limit_object);
    database_t *database = database_if_usable(MP_OBJ_TO_PTR(self));
    return MP_OBJ_NEW_SMALL_INT(limits_exchange(database, category, wanted));
}
static MP_DEFINE_CONST_FUN_OBJ_3(limit_obj, limit);

/* A negative `wanted` only asks. The other operations take other arguments. */
static mp_obj_t configure(mp_obj_t self, mp_obj_t operation_object, mp_obj_t wanted_object)
{
    int operation = int_from_python(operation_object);
    int wanted = int_from_python(wanted_object);
    if (operation < SQLITE_DBCONFIG_ENABLE_FKEY || operation > SQLITE_DBCONFIG_TRUSTED_SCHEMA) {
        mp_raise_msg_varg(&mp_type_ValueError, MP_ERROR_TEXT("unknown config 'op': %d"), operation);
    }
    const database_t *database = database_if_usable(MP_OBJ_TO_PTR(self));
    int setting;
    raise_if_error(database, sqlite3_db_config(database->native, operation, wanted, &setting));
    return mp_obj_new_bool(setting);
}
static MP_DEFINE_CONST_FUN_OBJ_3(configure_obj, configure);

static const mp_rom_map_elem_t database_methods_table[] = {
    {MP_ROM_QSTR(MP_QSTR_prepare), MP_ROM_PTR(&sqlite_prepare_obj)},
    {MP_ROM_QSTR(MP_QSTR_in_transaction), MP_ROM_PTR(&in_transaction_obj)},
    {MP_ROM_QSTR(MP_QSTR_changes), MP_ROM_PTR(&changes_obj)},
    {MP_ROM_QSTR(MP_QSTR_last_row), MP_ROM_PTR(&last_row_obj)},
    {MP_ROM_QSTR(MP_QSTR_run_script), MP_ROM_PTR(&sqlite_run_script_obj)},
    {MP_ROM_QSTR(MP_QSTR_total_changes), MP_ROM_PTR(&total_changes_obj)},
    {MP_ROM_QSTR(MP_QSTR_interrupt), MP_ROM_PTR(&interrupt_obj)},
    {MP_ROM_QSTR(MP_QSTR_set_cancelled), MP_ROM_PTR(&set_cancelled_obj)},
    {MP_ROM_QSTR(MP_QSTR_limit), MP_ROM_PTR(&limit_obj)},
    {MP_ROM_QSTR(MP_QSTR_configure), MP_ROM_PTR(&configure_obj)},
    {MP_ROM_QSTR(MP_QSTR_set_function), MP_ROM_PTR(&sqlite_set_function_obj)},
    {MP_ROM_QSTR(MP_QSTR_set_collation), MP_ROM_PTR(&sqlite_set_collation_obj)},
    {MP_ROM_QSTR(MP_QSTR_set_authorizer), MP_ROM_PTR(&sqlite_set_authorizer_obj)},
    {MP_ROM_QSTR(MP_QSTR_set_progress), MP_ROM_PTR(&sqlite_set_progress_obj)},
    {MP_ROM_QSTR(MP_QSTR_set_trace), MP_ROM_PTR(&sqlite_set_trace_obj)},
    {MP_ROM_QSTR(MP_QSTR_open_blob), MP_ROM_PTR(&sqlite_open_blob_obj)},
    {MP_ROM_QSTR(MP_QSTR_backup), MP_ROM_PTR(&sqlite_backup_obj)},
    {MP_ROM_QSTR(MP_QSTR_serialize), MP_ROM_PTR(&sqlite_serialize_obj)},
    {MP_ROM_QSTR(MP_QSTR_deserialize), MP_ROM_PTR(&sqlite_deserialize_obj)},
    {MP_ROM_QSTR(MP_QSTR_close), MP_ROM_PTR(&close_database_obj)},
    {MP_ROM_QSTR(MP_QSTR___del__), MP_ROM_PTR(&finalise_database_obj)},
};
static MP_DEFINE_CONST_DICT(database_methods, database_methods_table);

MP_DEFINE_CONST_OBJ_TYPE(sqlite_database_type, MP_QSTR_Database, MP_TYPE_FLAG_NONE, locals_dict,
                         &database_methods);

static mp_obj_t is_complete(mp_obj_t sql)
{
    return mp_obj_new_bool(sqlite3_complete(text_from_python(sql)));
}
static MP_DEFINE_CONST_FUN_OBJ_1(is_complete_obj, is_complete);

static mp_obj_t print_tracebacks(mp_obj_t is_on)
{
    library_start(); /* whose end turns it off */
    callbacks_print_tracebacks = mp_obj_is_true(is_on);
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_1(print_tracebacks_obj, print_tracebacks);

static MP_DEFINE_STR_OBJ(version, SQLITE_VERSION);

static const mp_rom_map_elem_t sqlite_globals_table[] = {
    {MP_ROM_QSTR(MP_QSTR___name__), MP_ROM_QSTR(MP_QSTR__lions_sqlite)},
    {MP_ROM_QSTR(MP_QSTR_VERSION), MP_ROM_PTR(&version)},
    {MP_ROM_QSTR(MP_QSTR_open), MP_ROM_PTR(&sqlite_open_obj)},
    {MP_ROM_QSTR(MP_QSTR_is_complete), MP_ROM_PTR(&is_complete_obj)},
    {MP_ROM_QSTR(MP_QSTR_print_tracebacks), MP_ROM_PTR(&print_tracebacks_obj)},
};
static MP_DEFINE_CONST_DICT(sqlite_globals, sqlite_globals_table);

/* ../sqlite_absent.c registers it. */
const mp_obj_module_t lions_sqlite_module = {{&mp_type_module}, (mp_obj_dict_t *)&sqlite_globals};
