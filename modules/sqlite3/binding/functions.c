/* SQL's functions, aggregates, window functions and collations, written in Python. */
#include "modules/sqlite3/binding/binding.h"

#include "py/objint.h"
#include "py/objtuple.h"

#include "micropython-port/numbers/conversion.h"

enum {
    SCALAR,
    AGGREGATE,
    WINDOW,
    REMOVED
};

typedef struct {
    database_t *database;
    mp_obj_t key; /* among its callbacks */
} function_t;

typedef struct {
    sqlite3_context *context;
    int count;
    sqlite3_value **values;
    qstr method; /* of an aggregate: the one that is to be called, or was last */
} call_t;

static mp_obj_t callable_of(const function_t *function)
{
    return callback_at(function->database, function->key);
}

static mp_obj_t call_with_values(mp_obj_t callable, const call_t *call)
{
    mp_obj_tuple_t *arguments = MP_OBJ_TO_PTR(mp_obj_new_tuple(call->count, NULL));
    for (int index = 0; index < call->count; index++) {
        arguments->items[index] = value_to_python(call->values[index]);
    }
    return mp_call_function_n_kw(callable, call->count, 0, arguments->items);
}

static void give_result(sqlite3_context *context, mp_obj_t result)
{
    value_t value;
    if (!value_from_python(result, false, &value)) {
        raise_sqlite(PROGRAMMING_ERROR, "User-defined functions cannot return this type to SQLite");
    }
    switch (value.type) {
    case SQLITE_INTEGER:
        sqlite3_result_int64(context, value.integer);
        break;
    case SQLITE_FLOAT:
        sqlite3_result_double(context, value.real);
        break;
    case SQLITE_TEXT:
        sqlite3_result_text64(context, value.bytes.buf, value.bytes.len, SQLITE_TRANSIENT,
                              SQLITE_UTF8);
        break;
    case SQLITE_BLOB:
        sqlite3_result_blob64(context, value.bytes.buf, value.bytes.len, SQLITE_TRANSIENT);
        break;
    default:
        sqlite3_result_null(context);
    }
}

static void give_error(const call_t *call, mp_obj_t exception)
{
    if (mp_obj_exception_match(exception, MP_OBJ_FROM_PTR(&mp_type_MemoryError))) {
        sqlite3_result_error_nomem(call->context);
    } else if (mp_obj_exception_match(exception, MP_OBJ_FROM_PTR(&mp_type_OverflowError))) {
        sqlite3_result_error_toobig(call->context);
    } else if (call->method == MP_QSTRnull) {
        sqlite3_result_error(call->context, "user-defined function raised exception", -1);
    } else {
        bool is_missing = call->method != MP_QSTR___init__ &&
                          mp_obj_exception_match(exception, &mp_type_AttributeError);
        char text[80];
        sqlite3_snprintf(sizeof(text), text, "user-defined aggregate's '%s' method %s",
                         qstr_str(call->method), is_missing ? "not defined" : "raised error");
        sqlite3_result_error(call->context, text, -1);
    }
}

static void run(void (*body)(void *), call_t call)
{
    const function_t *function = sqlite3_user_data(call.context);
    mp_obj_t exception = call_back(function->database, true, body, &call);
    if (exception != MP_OBJ_NULL) {
        give_error(&call, exception);
        callback_failed(exception);
    }
}

static void call_function(void *argument)
{
    const call_t *call = argument;
    mp_obj_t function = callable_of(sqlite3_user_data(call->context));
    give_result(call->context, call_with_values(function, call));
}

static void call_method(void *argument)
{
    call_t *call = argument;
    qstr method = call->method;
    int bytes = method == MP_QSTR_finalize ? 0 : sizeof(mp_obj_t);
    mp_obj_t *instance = (mp_obj_t *)sqlite3_aggregate_context(call->context, bytes);
    if (method == MP_QSTR_finalize && (instance == NULL || *instance == MP_OBJ_NULL)) {
        return; /* There were no rows. */
    }
    if (instance == NULL) {
        mp_raise_type(&mp_type_MemoryError);
    }
    if (*instance == MP_OBJ_NULL) {
        call->method = MP_QSTR___init__;
        *instance = mp_call_function_0(callable_of(sqlite3_user_data(call->context)));
        call->method = method;
    }
    mp_obj_t result = call_with_values(mp_load_attr(*instance, method), call);
    if (method == MP_QSTR_finalize || method == MP_QSTR_value) {
        give_result(call->context, result);
    }
}

static void on_call(sqlite3_context *context, int count, sqlite3_value **values)
{
    run(call_function, (call_t){context, count, values, MP_QSTRnull});
}

static void on_step(sqlite3_context *context, int count, sqlite3_value **values)
{
    run(call_method, (call_t){context, count, values, MP_QSTR_step});
}

static void on_inverse(sqlite3_context *context, int count, sqlite3_value **values)
{
    run(call_method, (call_t){context, count, values, MP_QSTR_inverse});
}

static void on_value(sqlite3_context *context)
{
    run(call_method, (call_t){.context = context, .method = MP_QSTR_value});
}

static void on_final(sqlite3_context *context)
{
    run(call_method, (call_t){.context = context, .method = MP_QSTR_finalize});
}

/* SQLite's pointer to it keeps it from the collector. */
static function_t *function_new(const database_obj_t *self, mp_obj_t key)
{
    function_t *function = m_new_obj(function_t);
    *function = (function_t){self->database, key};
    return function;
}

/* set_function(name, count, deterministic, kind, key) */
static mp_obj_t set_function(size_t count, const mp_obj_t *arguments)
{
    (void)count;
    const database_obj_t *self = MP_OBJ_TO_PTR(arguments[0]);
    const char *name = text_from_python(arguments[1]);
    int argument_count = int_from_python(arguments[2]);
    int flags = SQLITE_UTF8 | (mp_obj_is_true(arguments[3]) ? SQLITE_DETERMINISTIC : 0);
    int kind = int_from_python(arguments[4]);
    function_t *function = function_new(self, arguments[5]);
    const database_t *database = database_if_usable(self);
    int code;
    if (kind == WINDOW) {
        code =
            sqlite3_create_window_function(database->native, name, argument_count, flags, function,
                                           on_step, on_final, on_value, on_inverse, NULL);
    } else {
        code = sqlite3_create_function(database->native, name, argument_count, flags, function,
                                       kind == SCALAR ? on_call : NULL,
                                       kind == AGGREGATE ? on_step : NULL,
                                       kind == AGGREGATE ? on_final : NULL);
    }
    return mp_obj_new_bool(code == SQLITE_OK);
}
MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(sqlite_set_function_obj, 6, 6, set_function);

typedef struct {
    const function_t *function;
    const void *left, *right;
    int left_bytes, right_bytes, order;
} comparison_t;

static void call_collation(void *argument)
{
    comparison_t *each = argument;
    mp_obj_t left = text_to_python(each->left_bytes > 0 ? each->left : "", each->left_bytes);
    mp_obj_t right = text_to_python(each->right_bytes > 0 ? each->right : "", each->right_bytes);
    mp_obj_t order = mp_call_function_2(callable_of(each->function), left, right);
    each->order = mp_obj_int_sign(number_index(order));
}

static int on_compare(void *function, int left_bytes, const void *left, int right_bytes,
                      const void *right)
{
    comparison_t comparison = {function, left, right, left_bytes, right_bytes, 0};
    callback_failed(call_back(comparison.function->database, false, call_collation, &comparison));
    return comparison.order;
}

static mp_obj_t set_collation(mp_obj_t object, mp_obj_t name_object, mp_obj_t key)
{
    const database_obj_t *self = MP_OBJ_TO_PTR(object);
    const char *name = text_from_python(name_object);
    function_t *function = function_new(self, key);
    const database_t *database = database_if_usable(self);
    raise_if_error(database, sqlite3_create_collation(database->native, name, SQLITE_UTF8, function,
                                                      key != mp_const_none ? on_compare : NULL));
    return mp_const_none;
}
MP_DEFINE_CONST_FUN_OBJ_3(sqlite_set_collation_obj, set_collation);
