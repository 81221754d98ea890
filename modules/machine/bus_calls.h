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
