/* What the classes of `machine` do alike with their arguments and their awaitable calls. */
#pragma once

#include "micropython-port/built_in_import.h"
#include "micropython-port/module.h"

/* Raises ValueError, with `what` as its subject, for an integer outside the range. */
static inline mp_int_t within(mp_obj_t value, mp_int_t least, mp_int_t most, const char *what)
{
    bool huge = mp_obj_is_int(value) && !mp_obj_is_small_int(value);
    mp_int_t number = huge ? least - 1 : mp_obj_get_int(value);
    if (number < least || number > most) {
        mp_raise_msg_varg(&mp_type_ValueError, MP_ERROR_TEXT("%s must be from %d to %d"), what,
                          (int)least, (int)most);
    }
    return number;
}

/* As `within`, for an argument of init(). One that is not given keeps its present value. */
static inline mp_int_t setting_within(mp_arg_val_t given, mp_int_t present, mp_int_t least,
                                      mp_int_t most, const char *what)
{
    return given.u_obj == MP_OBJ_NULL ? present : within(given.u_obj, least, most, what);
}

static inline void require_handler(mp_obj_t handler)
{
    if (handler != mp_const_none && !mp_obj_is_callable(handler)) {
        mp_raise_ValueError(MP_ERROR_TEXT("the handler is a function, or None"));
    }
}

/* For make_new: returns the id, or MP_OBJ_NULL, and puts the other keywords in `settings`. */
static inline mp_obj_t split_off_id(size_t count, size_t keywords, const mp_obj_t *arguments,
                                    mp_map_t *settings)
{
    mp_obj_t id = count > 0 ? arguments[0] : MP_OBJ_NULL;
    mp_map_init(settings, keywords);
    for (const mp_obj_t *pair = arguments + count; keywords-- > 0; pair += 2) {
        if (pair[0] == MP_OBJ_NEW_QSTR(MP_QSTR_id)) {
            id = pair[1];
        } else {
            mp_map_lookup(settings, pair[0], MP_MAP_LOOKUP_ADD_IF_NOT_FOUND)->value = pair[1];
        }
    }
    return id;
}

static inline mp_obj_t call_frozen(qstr module, qstr function, mp_obj_t argument)
{
    mp_obj_t found = import_built_in(module);
    return mp_call_function_1(mp_load_attr(found, function), argument);
}

/*
 * Defines the type of a job that `awaitable_of` can take. Each function is given the job: `is_done`
 * returns a bool and never waits, and `result` and `cancel` are methods.
 */
#define DEFINE_JOB_TYPE(type, name, is_done, result, cancel)                                       \
    static mp_uint_t type##_ioctl(mp_obj_t self, mp_uint_t request, uintptr_t wanted, int *error)  \
    {                                                                                              \
        return answer_poll(request, wanted, is_done(self) ? MP_STREAM_POLL_RD : 0, error);         \
    }                                                                                              \
    static const mp_stream_p_t type##_protocol = {.ioctl = type##_ioctl};                          \
    static MP_DEFINE_CONST_FUN_OBJ_1(type##_result, result);                                       \
    static MP_DEFINE_CONST_FUN_OBJ_1(type##_cancel, cancel);                                       \
    static const mp_rom_map_elem_t type##_table[] = {                                              \
        {MP_ROM_QSTR(MP_QSTR_result), MP_ROM_PTR(&type##_result)},                                 \
        {MP_ROM_QSTR(MP_QSTR_cancel), MP_ROM_PTR(&type##_cancel)},                                 \
    };                                                                                             \
    static MP_DEFINE_CONST_DICT(type##_methods, type##_table);                                     \
    static MP_DEFINE_CONST_OBJ_TYPE(type, name, MP_TYPE_FLAG_NONE, protocol, &type##_protocol,     \
                                    locals_dict, &type##_methods)

/* Returns a coroutine that gives the job's result, and cancels the job if its task is cancelled. */
static inline mp_obj_t awaitable_of(mp_obj_t job)
{
    return call_frozen(qstr_from_str("lions._wait"), MP_QSTR_finished, job);
}
