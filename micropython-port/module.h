/* Small helpers that native modules share. */
#pragma once

#include <errno.h>

#include "py/mperrno.h"
#include "py/runtime.h"
#include "py/stream.h"

#include "micropython-port/parts.h"
#include "runtime/events.h"

/* OSError(number), and OSError(number, cause) */
_Noreturn void raise_errno(int number);
_Noreturn void raise_with_cause(int number, const char *cause);

/* Call it before drawing a secret. It raises OSError, with `user` as what was refused. */
void require_entropy(const char *user);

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
        raise_errno((int)-result);
    }
    return result;
}

static inline void dict_set_number(mp_obj_t dict, qstr key, uint64_t value)
{
    mp_obj_dict_store(dict, MP_OBJ_NEW_QSTR(key), mp_obj_new_int_from_uint(value));
}

static inline mp_uint_t stream_result(mp_int_t result, int *error)
{
    if (result < 0) {
        *error = (int)-result;
        return MP_STREAM_ERROR;
    }
    return result;
}
