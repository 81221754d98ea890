/* Every call from SQLite to Python goes through here, so that no exception unwinds SQLite. */
#include "modules/sqlite3/binding/binding.h"

#include "py/cstack.h"

#include "micropython-port/reports.h"

bool callbacks_print_tracebacks;

mp_obj_t call_guarded(void (*body)(void *), void *argument)
{
    nlr_buf_t handler;
    if (nlr_push(&handler) != 0) {
        return MP_OBJ_FROM_PTR(handler.ret_val);
    }
    mp_cstack_check();
    body(argument);
    nlr_pop();
    return MP_OBJ_NULL;
}

mp_obj_t call_back(database_t *database, bool may_reenter, void (*body)(void *), void *argument)
{
    if (database->callbacks == MP_OBJ_NULL) { /* It is closing something, and nobody is asking. */
        return MP_OBJ_NULL;
    }
    database->may_reenter = may_reenter;
    mp_obj_t exception = call_guarded(body, argument);
    database->may_reenter = false;
    limits_fit_to_stack(database);
    return exception;
}

void callback_failed(mp_obj_t exception)
{
    if (exception == MP_OBJ_NULL) {
        return;
    }
    if (!mp_obj_exception_match(exception, MP_OBJ_FROM_PTR(&mp_type_Exception))) {
        mp_sched_exception(exception);
    } else if (callbacks_print_tracebacks) {
        call_guarded(io_print_uncaught, exception);
    }
}

mp_obj_t callback_at(const database_t *database, mp_obj_t key)
{
    return mp_obj_dict_get(database->callbacks, key);
}
