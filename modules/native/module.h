/* Small helpers that native modules share. */
#pragma once

#include "py/mperrno.h"
#include "py/runtime.h"
#include "py/stream.h"

/* A pollable object's answer to an ioctl, given what it is ready for now. */
static inline mp_uint_t answer_poll(mp_uint_t request, uintptr_t wanted, unsigned ready, int *error)
{
    if (request != MP_STREAM_POLL) {
        *error = MP_EINVAL;
        return MP_STREAM_ERROR;
    }
    return ready & (wanted | MP_STREAM_POLL_ERR | MP_STREAM_POLL_HUP | MP_STREAM_POLL_NVAL);
}

/* For results that are a count or a negative errno. */
static inline mp_int_t raise_if_negative(mp_int_t result)
{
    if (result < 0) {
        mp_raise_OSError((int)-result);
    }
    return result;
}

static inline void dict_set_number(mp_obj_t dict, qstr key, uint64_t value)
{
    mp_obj_dict_store(dict, MP_OBJ_NEW_QSTR(key), mp_obj_new_int_from_uint(value));
}
