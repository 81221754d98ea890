/* machine.CAN: the arguments that sending and receiving both take. */
#include "modules/machine/can/controller.h"

#include "lib/timer.h"

uint64_t can_deadline_of(mp_obj_t timeout_ms)
{
    mp_int_t ms =
        timeout_ms == mp_const_none ? -1 : within(timeout_ms, -1, INT32_MAX, "timeout_ms");
    return ms < 0 ? TIME_NEVER : ms == 0 ? 0 : timer_now_ns() + ms * NS_PER_MS;
}

/* As the bits of a frame's id. */
uint32_t can_parse_flags(mp_obj_t given)
{
    mp_int_t flags = mp_obj_get_int(given);
    if (flags & ~(mp_int_t)(FLAG_RTR | FLAG_EXT_ID | FLAG_UNORDERED)) {
        mp_raise_ValueError(
            MP_ERROR_TEXT("the flags are FLAG_RTR, FLAG_EXT_ID and FLAG_UNORDERED"));
    }
    return (flags & FLAG_RTR ? CAN_REMOTE : 0) | (flags & FLAG_EXT_ID ? CAN_EXTENDED : 0);
}

uint32_t can_parse_id(mp_obj_t given, uint32_t kind)
{
    mp_int_t id = mp_obj_is_int(given) && !mp_obj_is_small_int(given) ? -1 : mp_obj_get_int(given);
    if (id < 0 || id > can_id_max(kind)) {
        mp_raise_msg_varg(&mp_type_ValueError, MP_ERROR_TEXT("invalid id: %s"),
                          kind & CAN_EXTENDED
                              ? "an extended identifier is from 0 to 0x1fffffff"
                              : "a standard identifier is from 0 to 0x7ff; for an extended one, "
                                "give the flag CAN.FLAG_EXT_ID");
    }
    return id | kind;
}
