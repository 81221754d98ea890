#pragma once

#include "py/obj.h"

/* Loads or stores sys.stdin, sys.stdout or sys.stderr, and leaves any other attribute alone. */
void standard_stream_attribute(qstr name, mp_obj_t *slots);

/* The value of one of those attributes, or of sys.__stdin__ and its like. */
static inline mp_obj_t standard_stream(qstr name)
{
    mp_obj_t slots[2] = {MP_OBJ_NULL, MP_OBJ_NULL};
    standard_stream_attribute(name, slots);
    return slots[0];
}
