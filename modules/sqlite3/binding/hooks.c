/* The authorizer, the trace, and the progress handler, in which the rest of the app gets its turn.
 */
#include "modules/sqlite3/binding/binding.h"

#include <string.h>

#include "micropython-port/looks.h"

#define STEPS_BETWEEN_LOOKS 1000 /* of SQLite's machine: some tens of microseconds */

typedef struct {
    const database_t *database;
    int action;
    const char *texts[4];
    int answer;
} call_t;

static mp_obj_t text_or_none(const char *text)
{
    return text != NULL ? text_to_python(text, strlen(text)) : mp_const_none;
}

static void call_authorizer(void *argument)
{
    call_t *call = argument;
    mp_obj_t arguments[1 + MP_ARRAY_SIZE(call->texts)] = {MP_OBJ_NEW_SMALL_INT(call->action)};
    for (size_t index = 0; index < MP_ARRAY_SIZE(call->texts); index++) {
        arguments[1 + index] = text_or_none(call->texts[index]);
    }
    mp_obj_t answer =
        mp_call_function_n_kw(callback_at(call->database, MP_OBJ_NEW_QSTR(MP_QSTR_authorizer)),
                              MP_ARRAY_SIZE(arguments), 0, arguments);
    call->answer = int_from_python(answer);
}

static int on_authorize(void *database, int action, const char *first, const char *second,
                        const char *schema, const char *trigger)
{
    call_t call = {database, action, {first, second, schema, trigger}, SQLITE_DENY};
    callback_failed(call_back(database, false, call_authorizer, &call));
    return call.answer;
}

static mp_obj_t set_authorizer(mp_obj_t self, mp_obj_t is_on)
{
    database_t *database = database_if_usable(MP_OBJ_TO_PTR(self));
    sqlite3_set_authorizer(database->native, is_on == mp_const_true ? on_authorize : NULL,
                           database);
    return mp_const_none;
}
MP_DEFINE_CONST_FUN_OBJ_2(sqlite_set_authorizer_obj, set_authorizer);

static void call_trace(void *argument)
{
    const call_t *call = argument;
    mp_call_function_1(callback_at(call->database, MP_OBJ_NEW_QSTR(MP_QSTR_trace)),
                       text_or_none(call->texts[0]));
}

static int on_trace(unsigned event, void *database, void *statement, void *unused)
{
    (void)event;
    (void)unused;
    char *expanded = sqlite3_expanded_sql(statement);
    call_t call = {database, .texts = {expanded != NULL ? expanded : sqlite3_sql(statement)}};
    callback_failed(call_back(database, false, call_trace, &call));
    sqlite3_free(expanded);
    return 0;
}

static mp_obj_t set_trace(mp_obj_t self, mp_obj_t is_on)
{
    database_t *database = database_if_usable(MP_OBJ_TO_PTR(self));
    sqlite3_trace_v2(database->native, is_on == mp_const_true ? SQLITE_TRACE_STMT : 0, on_trace,
                     database);
    return mp_const_none;
}
MP_DEFINE_CONST_FUN_OBJ_2(sqlite_set_trace_obj, set_trace);

/* It raises nothing, and runs no scheduled callback, which could not use the connection. */
void hooks_look_around(void)
{
    if (threads_exist) {
        events_serve();
    }
    look_at_return();
    if (threads_exist) {
        threads_take_turns();
    }
}

static void call_progress(void *argument)
{
    call_t *call = argument;
    mp_obj_t handler = callback_at(call->database, MP_OBJ_NEW_QSTR(MP_QSTR_progress));
    call->answer = true; /* if it raises */
    call->answer = mp_obj_is_true(mp_call_function_0(handler));
}

static int steps_between_calls(const database_t *database)
{
    int period = database->progress_period;
    return period > 0 ? MIN(period, STEPS_BETWEEN_LOOKS) : STEPS_BETWEEN_LOOKS;
}

static int on_progress(void *argument)
{
    database_t *database = argument;
    call_t call = {.database = database};
    hooks_look_around();
    if (database->progress_period > 0) {
        database->steps_until_progress -= steps_between_calls(database);
        if (database->steps_until_progress <= 0) {
            database->steps_until_progress += database->progress_period;
            callback_failed(call_back(database, false, call_progress, &call));
        }
    }
    return call.answer || database_should_stop(database);
}

void hooks_set_progress(database_t *database, int period)
{
    database->progress_period = database->steps_until_progress = period;
    sqlite3_progress_handler(database->native, steps_between_calls(database), on_progress,
                             database);
}

static mp_obj_t set_progress(mp_obj_t self, mp_obj_t period_object)
{
    int period = int_from_python(period_object);
    hooks_set_progress(database_if_usable(MP_OBJ_TO_PTR(self)), period);
    return mp_const_none;
}
MP_DEFINE_CONST_FUN_OBJ_2(sqlite_set_progress_obj, set_progress);
