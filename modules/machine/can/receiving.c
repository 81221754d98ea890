/*
 * machine.CAN: filters and receiving. MicroPython's recv never waits. With `timeout_ms` it does,
 * and arecv leaves the waiting to asyncio.
 */
#include <stdio.h>
#include <string.h>

#include "py/binary.h"
#include "py/gc.h"
#include "py/objarray.h"

#include "modules/machine/can/controller.h"

#include "lib/timer.h"

enum {
    RESULT_ID,
    RESULT_DATA,
    RESULT_FLAGS,
    RESULT_ERRORS,
    RESULT_ITEMS
};

/* asyncio lets one task wait for an object, so each call of arecv has its own. */
typedef struct {
    mp_obj_base_t base;
    controller_t *controller;
    mp_obj_t result;
} receiving_t;

static mp_obj_t set_filters(mp_obj_t self, mp_obj_t given)
{
    can_rule_t filters[CAN_FILTERS_MAX] = {{0}}; /* The first matches all. */
    uint32_t count = given == mp_const_none;
    mp_obj_iter_buf_t space;
    mp_obj_t rest = mp_getiter(given == mp_const_none ? mp_const_empty_tuple : given, &space);
    for (mp_obj_t item; (item = mp_iternext(rest)) != MP_OBJ_STOP_ITERATION; count++) {
        size_t length;
        mp_obj_t *items;
        mp_obj_get_array(item, &length, &items);
        if (length != 3) {
            mp_raise_ValueError(MP_ERROR_TEXT("a filter is (identifier, bit_mask, flags)"));
        }
        if (count == CAN_FILTERS_MAX) {
            mp_raise_ValueError(MP_ERROR_TEXT("there are more filters than FILTERS_MAX"));
        }
        mp_obj_t id = items[0], bit_mask = items[1]; /* An __int__ could change the list. */
        uint32_t kind = can_parse_flags(items[2]),
                 mask = can_parse_id(bit_mask, kind) | CAN_EXTENDED;
        uint32_t wanted = can_parse_id(id, kind) & mask;
        filters[count] = (can_rule_t){wanted, wanted, mask};
    }
    can_set_filters(can_require_open(self)->bus, filters, count);
    return mp_const_none;
}
MP_DEFINE_CONST_FUN_OBJ_2(can_set_filters_obj, set_filters);

/* An earlier, short frame may have shrunk the view, so its block tells how much it can hold. */
static mp_obj_array_t *roomy_view(mp_obj_t object)
{
    if (!mp_obj_is_exact_type(object, &mp_type_memoryview)) {
        mp_raise_TypeError(MP_ERROR_TEXT("the list's second item must be a memoryview"));
    }
    mp_obj_array_t *view = MP_OBJ_TO_PTR(object);
    char typecode = (char)(view->typecode & ~MP_OBJ_ARRAY_TYPECODE_FLAG_RW);
    if (!(view->typecode & MP_OBJ_ARRAY_TYPECODE_FLAG_RW) ||
        mp_binary_get_size('@', typecode, NULL) != 1 ||
        (view->len < CAN_DATA_BYTES && gc_nbytes(view->items) < view->free + CAN_DATA_BYTES)) {
        mp_raise_ValueError(MP_ERROR_TEXT("the memoryview must be of a bytearray of 8 bytes"));
    }
    return view;
}

static mp_obj_t new_result(void)
{
    mp_obj_t view = mp_obj_new_memoryview('B' | MP_OBJ_ARRAY_TYPECODE_FLAG_RW, CAN_DATA_BYTES,
                                          m_new(uint8_t, CAN_DATA_BYTES));
    return mp_obj_new_list(RESULT_ITEMS,
                           (mp_obj_t[]){mp_const_none, view, mp_const_none, mp_const_none});
}

static uint32_t take_errors(controller_t *self)
{
    uint32_t lost = self->bus->news->lost;
    uint32_t errors = can_received_count(self->bus) == CAN_RING_FRAMES ? RECV_ERR_FULL : 0;
    errors |= lost != self->lost_at_recv ? RECV_ERR_OVERRUN : 0;
    if (errors & RECV_ERR_OVERRUN && !self->has_told_of_loss) {
        char notice[96];
        snprintf(notice, sizeof(notice),
                 "frames from can%d were lost before they were read; get_counters() counts them",
                 self->number);
        pd_notice(notice);
        self->has_told_of_loss = true;
    }
    self->lost_at_recv = lost;
    return errors;
}

/* All that can fail comes before the frame is taken. */
static mp_obj_t take_frame(controller_t *self, mp_obj_t result)
{
    can_require_open(MP_OBJ_FROM_PTR(self));
    bool has_frame = can_received_count(self->bus) > 0;
    if (result == mp_const_none && !has_frame) {
        return mp_const_none;
    }
    result = result == mp_const_none ? new_result() : result;
    mp_obj_t *items = can_list_items(result, RESULT_ITEMS);
    mp_obj_array_t *view = roomy_view(items[RESULT_DATA]);
    if (!has_frame) {
        return mp_const_none;
    }
    items[RESULT_ERRORS] = MP_OBJ_NEW_SMALL_INT(take_errors(self));
    can_frame_t frame;
    can_receive(self->bus, &frame);
    memcpy((uint8_t *)view->items + view->free, frame.data, frame.length);
    view->len = frame.length;
    items[RESULT_ID] = MP_OBJ_NEW_SMALL_INT(frame.id & CAN_EXTENDED_ID_MAX);
    items[RESULT_FLAGS] = MP_OBJ_NEW_SMALL_INT((frame.id & CAN_REMOTE ? FLAG_RTR : 0) |
                                               (frame.id & CAN_EXTENDED ? FLAG_EXT_ID : 0));
    return result;
}

enum {
    RECV_RESULT,
    RECV_TIMEOUT
};
static const mp_arg_t recv_arguments[] = {
    {MP_QSTR_arg, MP_ARG_OBJ, {.u_rom_obj = MP_ROM_NONE}},
    {MP_QSTR_timeout_ms, MP_ARG_KW_ONLY | MP_ARG_OBJ, {.u_rom_obj = MP_ROM_INT(0)}},
};

static mp_obj_t controller_recv(size_t count, const mp_obj_t *arguments, mp_map_t *keywords)
{
    mp_arg_val_t given[MP_ARRAY_SIZE(recv_arguments)];
    mp_arg_parse_all(count - 1, arguments + 1, keywords, MP_ARRAY_SIZE(given), recv_arguments,
                     given);
    uint64_t deadline_ns = can_deadline_of(given[RECV_TIMEOUT].u_obj);
    for (;;) {
        bool is_last_look = deadline_ns == 0 || timer_now_ns() >= deadline_ns;
        mp_obj_t result = take_frame(MP_OBJ_TO_PTR(arguments[0]), given[RECV_RESULT].u_obj);
        if (result != mp_const_none || is_last_look) {
            return result;
        }
        wait_interruptibly(deadline_ns);
    }
}
MP_DEFINE_CONST_FUN_OBJ_KW(can_recv_obj, 1, controller_recv);

static mp_obj_t receiving_result(mp_obj_t self)
{
    const receiving_t *receiving = MP_OBJ_TO_PTR(self);
    return take_frame(receiving->controller, receiving->result);
}
static MP_DEFINE_CONST_FUN_OBJ_1(receiving_result_obj, receiving_result);

static mp_uint_t receiving_ioctl(mp_obj_t self, mp_uint_t request, uintptr_t wanted, int *error)
{
    const controller_t *controller = ((receiving_t *)MP_OBJ_TO_PTR(self))->controller;
    bool is_ready = !controller->is_open || can_received_count(controller->bus) > 0;
    return answer_poll(request, wanted, is_ready ? MP_STREAM_POLL_RD : 0, error);
}

static const mp_stream_p_t receiving_protocol = {.ioctl = receiving_ioctl};

static const mp_rom_map_elem_t receiving_methods_table[] = {
    {MP_ROM_QSTR(MP_QSTR_result), MP_ROM_PTR(&receiving_result_obj)},
};
static MP_DEFINE_CONST_DICT(receiving_methods, receiving_methods_table);

static MP_DEFINE_CONST_OBJ_TYPE(receiving_type, MP_QSTR_Receiving, MP_TYPE_FLAG_NONE, protocol,
                                &receiving_protocol, locals_dict, &receiving_methods);

static mp_obj_t controller_arecv(size_t count, const mp_obj_t *arguments, mp_map_t *keywords)
{
    mp_arg_val_t given[RECV_TIMEOUT];
    mp_arg_parse_all(count - 1, arguments + 1, keywords, MP_ARRAY_SIZE(given), recv_arguments,
                     given);
    receiving_t *receiving = m_new_obj(receiving_t);
    *receiving =
        (receiving_t){{&receiving_type}, can_require_open(arguments[0]), given[RECV_RESULT].u_obj};
    return call_frozen(qstr_from_str("lions._can"), MP_QSTR_received, MP_OBJ_FROM_PTR(receiving));
}
MP_DEFINE_CONST_FUN_OBJ_KW(can_arecv_obj, 1, controller_arecv);
