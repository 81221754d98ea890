/* Prepared statements, and scripts. */
#include "modules/sqlite3/binding/binding.h"

#include <string.h>

#include "py/objstr.h"
#include "py/objtuple.h"

#include "lib/timer.h"

#define COLLECTION_INTERVAL_NS NS_PER_S /* for a program that reads several cursors at once */

/* Whether another statement stood in its way. */
static bool was_blocked(const database_t *database, int code)
{
    return code == SQLITE_BUSY || code == SQLITE_LOCKED ||
           (code == SQLITE_ERROR && strstr(sqlite3_errmsg(database->native), "in progress"));
}

/* A dropped reader would hold its connection to an old view of the database, with no error. */
static void end_dropped_readers(database_t *entered)
{
    if (sqlite3_get_autocommit(entered->native) &&
        sqlite3_txn_state(entered->native, NULL) != SQLITE_TXN_NONE &&
        timer_now_ns() >= entered->next_collection_ns) {
        orphans_collect(entered);
        entered->next_collection_ns = timer_now_ns() + COLLECTION_INTERVAL_NS;
    }
}

/* CPython frees a dropped cursor at once, so programs count on its not being in the way. */
static int step(database_t *entered, sqlite3_stmt *statement)
{
    bool is_first = !sqlite3_stmt_busy(statement);
    if (is_first) {
        end_dropped_readers(entered);
    }
    int code = sqlite3_step(statement);
    if (code == SQLITE_ROW) {
        return code;
    }
    sqlite3_reset(statement);
    if (is_first && was_blocked(entered, code) && orphans_collect(entered) &&
        (code = sqlite3_step(statement)) != SQLITE_ROW) {
        sqlite3_reset(statement);
    }
    return code;
}

static void check_length(const database_t *database, const char *sql)
{
    if (strlen(sql) > (size_t)sqlite3_limit(database->native, SQLITE_LIMIT_SQL_LENGTH, -1)) {
        raise_sqlite(SQLITE_TOOBIG, "query string is too large");
    }
}

static mp_obj_t run_script(mp_obj_t object, mp_obj_t script)
{
    database_obj_t *self = MP_OBJ_TO_PTR(object);
    const resource_obj_t *failed = resource_new(self, &sqlite_statement_type);
    /* SQLite's pointers are into the middle of it, which would not keep it from the collector. */
    const char *volatile whole = text_from_python(script);
    database_t *database = database_if_usable(self);
    check_length(database, whole);
    database_enter(database, self->callbacks);
    int code = SQLITE_OK;
    for (const char *rest = whole; code == SQLITE_OK && *rest != '\0';) {
        sqlite3_stmt *statement = NULL;
        code = database_should_stop(database) && rest != whole
                   ? SQLITE_INTERRUPT
                   : sqlite3_prepare_v2(database->native, rest, -1, &statement, &rest);
        if (statement != NULL) {
            while ((code = step(database, statement)) == SQLITE_ROW) {
            }
            if (code != SQLITE_DONE) { /* To finalise it now would clear the error's text. */
                resource_adopt(failed, statement);
                orphans_note(&failed->resource->is_orphan);
                break;
            }
            code = sqlite3_finalize(statement);
            hooks_look_around();
        }
    }
    database_leave(database);
    raise_if_error(database, code);
    return mp_const_none;
}
MP_DEFINE_CONST_FUN_OBJ_2(sqlite_run_script_obj, run_script);

/* Returns the first statement, or None if there is none; and the rest of the text. */
static mp_obj_t prepare(mp_obj_t object, mp_obj_t sql_object)
{
    database_obj_t *owner = MP_OBJ_TO_PTR(object);
    const char *sql = text_from_python(sql_object);
    orphans_make_room();
    resource_obj_t *self = resource_new(owner, &sqlite_statement_type);
    database_t *database = database_if_usable(owner);
    check_length(database, sql);
    sqlite3_stmt *statement;
    const char *rest;
    database_enter(database, owner->callbacks);
    int code = sqlite3_prepare_v2(database->native, sql, -1, &statement, &rest);
    database_leave(database);
    raise_if_error(database, code);
    if (statement != NULL) {
        resource_adopt(self, statement);
    }
    mp_obj_t items[] = {statement != NULL ? MP_OBJ_FROM_PTR(self) : mp_const_none,
                        text_to_python(rest, strlen(rest))};
    return mp_obj_new_tuple(MP_ARRAY_SIZE(items), items);
}
MP_DEFINE_CONST_FUN_OBJ_2(sqlite_prepare_obj, prepare);

static int bind_value(sqlite3_stmt *statement, int number, const value_t *value)
{
    switch (value->type) {
    case SQLITE_INTEGER:
        return sqlite3_bind_int64(statement, number, value->integer);
    case SQLITE_FLOAT:
        return sqlite3_bind_double(statement, number, value->real);
    case SQLITE_TEXT:
        return sqlite3_bind_text64(statement, number, value->bytes.buf, value->bytes.len,
                                   SQLITE_TRANSIENT, SQLITE_UTF8);
    case SQLITE_BLOB:
        return sqlite3_bind_blob64(statement, number, value->bytes.buf, value->bytes.len,
                                   SQLITE_TRANSIENT);
    default:
        return sqlite3_bind_null(statement, number);
    }
}

/* Returns the number of the first value of the tuple that it could not take, or 0. */
static mp_obj_t statement_bind(mp_obj_t object, mp_obj_t values, mp_obj_t is_exact)
{
    const resource_obj_t *self = MP_OBJ_TO_PTR(object);
    if (!mp_obj_is_exact_type(values, &mp_type_tuple)) {
        mp_raise_TypeError(MP_ERROR_TEXT("expected a tuple"));
    }
    const mp_obj_tuple_t *tuple = MP_OBJ_TO_PTR(values);
    sqlite3_stmt *statement = resource_if_usable(self);
    for (size_t index = 0; index < tuple->len; index++) {
        value_t value;
        if (!value_from_python(tuple->items[index], is_exact == mp_const_true, &value)) {
            return MP_OBJ_NEW_SMALL_INT(index + 1);
        }
        if (is_exact != mp_const_true) { /* A buffer may be written in Python. */
            statement = resource_if_usable(self);
        }
        raise_if_error(self->owner->database, bind_value(statement, (int)index + 1, &value));
    }
    return MP_OBJ_NEW_SMALL_INT(0);
}
static MP_DEFINE_CONST_FUN_OBJ_3(statement_bind_obj, statement_bind);

static int reset(database_t *entered, sqlite3_stmt *statement)
{
    (void)entered;
    int code = sqlite3_reset(statement);
    return code == SQLITE_OK ? SQLITE_DONE : code;
}

/* Returns whether there is a row. If not, the statement is ready to run again. */
static mp_obj_t advance(mp_obj_t object, int (*move)(database_t *, sqlite3_stmt *))
{
    const resource_obj_t *self = MP_OBJ_TO_PTR(object);
    sqlite3_stmt *statement = resource_if_usable(self);
    database_t *database = self->owner->database;
    database_enter(database, self->owner->callbacks);
    self->resource->is_running = true;
    int code = move(database, statement);
    self->resource->is_running = false;
    database_leave(database);
    if (code == SQLITE_ROW) {
        return mp_const_true;
    }
    sqlite3_clear_bindings(statement);
    raise_if_error(database, code == SQLITE_DONE ? SQLITE_OK : code);
    return mp_const_false;
}

static mp_obj_t statement_step(mp_obj_t self)
{
    return advance(self, step);
}
static MP_DEFINE_CONST_FUN_OBJ_1(statement_step_obj, statement_step);

static mp_obj_t statement_reset(mp_obj_t self)
{
    return advance(self, reset);
}
static MP_DEFINE_CONST_FUN_OBJ_1(statement_reset_obj, statement_reset);

static mp_obj_t column_as_bytes(sqlite3_stmt *statement, int index)
{
    const void *data = sqlite3_column_blob(statement, index);
    if (data == NULL && sqlite3_errcode(sqlite3_db_handle(statement)) == SQLITE_NOMEM) {
        mp_raise_type(&mp_type_MemoryError);
    }
    return mp_obj_new_bytes(data != NULL ? data : "", sqlite3_column_bytes(statement, index));
}

static mp_obj_t column_as_text(sqlite3_stmt *statement, int index)
{
    nlr_buf_t handler;
    if (nlr_push(&handler) == 0) {
        mp_obj_t text = value_to_python(sqlite3_column_value(statement, index));
        nlr_pop();
        return text;
    }
    if (!mp_obj_exception_match(handler.ret_val, MP_OBJ_FROM_PTR(&mp_type_ValueError))) {
        nlr_jump(handler.ret_val);
    }
    char message[200];
    sqlite3_snprintf(sizeof(message), message,
                     "Could not decode to UTF-8 column '%s' with text '%s'",
                     sqlite3_column_name(statement, index), sqlite3_column_text(statement, index));
    raise_sqlite(SQLITE_ERROR, message);
}

/* row(text_factory, converters): the latter is None, or has a function or None for each column. */
static mp_obj_t statement_row(mp_obj_t object, mp_obj_t text_factory, mp_obj_t converters)
{
    const resource_obj_t *self = MP_OBJ_TO_PTR(object);
    sqlite3_stmt *statement = resource_if_usable(self);
    int count = sqlite3_data_count(statement);
    mp_obj_tuple_t *row = MP_OBJ_TO_PTR(mp_obj_new_tuple(count, NULL));
    for (int index = 0; index < count; index++) {
        mp_obj_t convert = mp_const_none;
        if (converters != mp_const_none) {
            convert = mp_obj_subscr(converters, MP_OBJ_NEW_SMALL_INT(index), MP_OBJ_SENTINEL);
            statement = resource_if_usable(self);
        }
        int type = sqlite3_column_type(statement, index);
        bool is_text = type == SQLITE_TEXT && convert == mp_const_none;
        if (is_text && text_factory == MP_OBJ_FROM_PTR(&mp_type_str)) {
            row->items[index] = column_as_text(statement, index);
        } else if (type == SQLITE_NULL || (!is_text && convert == mp_const_none)) {
            row->items[index] = value_to_python(sqlite3_column_value(statement, index));
        } else {
            if (type != SQLITE_BLOB) { /* The database may hold UTF-16. */
                sqlite3_column_text(statement, index);
            }
            bool is_null = !is_text && sqlite3_column_bytes(statement, index) == 0; /* as CPython */
            mp_obj_t data = column_as_bytes(statement, index);
            row->items[index] = is_null
                                    ? mp_const_none
                                    : mp_call_function_1(is_text ? text_factory : convert, data);
            statement = resource_if_usable(self);
        }
    }
    return MP_OBJ_FROM_PTR(row);
}
static MP_DEFINE_CONST_FUN_OBJ_3(statement_row_obj, statement_row);

static mp_obj_t texts(sqlite3_stmt *statement, const char *(*text_at)(sqlite3_stmt *, int),
                      int first, int count)
{
    mp_obj_tuple_t *found = MP_OBJ_TO_PTR(mp_obj_new_tuple(count, NULL));
    for (int index = 0; index < count; index++) {
        const char *text = text_at(statement, first + index);
        found->items[index] = text != NULL ? text_to_python(text, strlen(text)) : mp_const_none;
    }
    return MP_OBJ_FROM_PTR(found);
}

static mp_obj_t statement_parameters(mp_obj_t self)
{
    sqlite3_stmt *statement = resource_if_usable(MP_OBJ_TO_PTR(self));
    return texts(statement, sqlite3_bind_parameter_name, 1,
                 sqlite3_bind_parameter_count(statement));
}
static MP_DEFINE_CONST_FUN_OBJ_1(statement_parameters_obj, statement_parameters);

static mp_obj_t statement_columns(mp_obj_t self)
{
    sqlite3_stmt *statement = resource_if_usable(MP_OBJ_TO_PTR(self));
    return texts(statement, sqlite3_column_name, 0, sqlite3_column_count(statement));
}
static MP_DEFINE_CONST_FUN_OBJ_1(statement_columns_obj, statement_columns);

static mp_obj_t statement_declared_types(mp_obj_t self)
{
    sqlite3_stmt *statement = resource_if_usable(MP_OBJ_TO_PTR(self));
    return texts(statement, sqlite3_column_decltype, 0, sqlite3_column_count(statement));
}
static MP_DEFINE_CONST_FUN_OBJ_1(statement_declared_types_obj, statement_declared_types);

static mp_obj_t statement_is_read_only(mp_obj_t self)
{
    return mp_obj_new_bool(sqlite3_stmt_readonly(resource_if_usable(MP_OBJ_TO_PTR(self))));
}
static MP_DEFINE_CONST_FUN_OBJ_1(statement_is_read_only_obj, statement_is_read_only);

static const mp_rom_map_elem_t statement_methods_table[] = {
    {MP_ROM_QSTR(MP_QSTR_bind), MP_ROM_PTR(&statement_bind_obj)},
    {MP_ROM_QSTR(MP_QSTR_step), MP_ROM_PTR(&statement_step_obj)},
    {MP_ROM_QSTR(MP_QSTR_row), MP_ROM_PTR(&statement_row_obj)},
    {MP_ROM_QSTR(MP_QSTR_reset), MP_ROM_PTR(&statement_reset_obj)},
    {MP_ROM_QSTR(MP_QSTR_parameters), MP_ROM_PTR(&statement_parameters_obj)},
    {MP_ROM_QSTR(MP_QSTR_columns), MP_ROM_PTR(&statement_columns_obj)},
    {MP_ROM_QSTR(MP_QSTR_declared_types), MP_ROM_PTR(&statement_declared_types_obj)},
    {MP_ROM_QSTR(MP_QSTR_is_read_only), MP_ROM_PTR(&statement_is_read_only_obj)},
    {MP_ROM_QSTR(MP_QSTR_close), MP_ROM_PTR(&sqlite_resource_close_obj)},
    {MP_ROM_QSTR(MP_QSTR___del__), MP_ROM_PTR(&sqlite_resource_del_obj)},
};
static MP_DEFINE_CONST_DICT(statement_methods, statement_methods_table);

MP_DEFINE_CONST_OBJ_TYPE(sqlite_statement_type, MP_QSTR_Statement, MP_TYPE_FLAG_NONE, locals_dict,
                         &statement_methods);
