/*
 * machine.CAN: sending and receiving. MicroPython's calls never wait. With `timeout_ms` they do,
 * and their twins, whose names start with an "a", leave the waiting to asyncio.
 */
#include <stdio.h>
#include <string.h>

#include "py/binary.h"
#include "py/gc.h"
#include "py/objarray.h"

#include "modules/machine/can/controller.h"

#include "lib/timer.h"

#define NO_SLOT CAN_SLOTS
#define WITHDRAWAL_NS (10 * NS_PER_S) /* for a frame on the wire to end, or a driver to restart */

enum {
    RESULT_ID,
    RESULT_DATA,
    RESULT_FLAGS,
    RESULT_ERRORS,
    RESULT_ITEMS
};

/* A call that waits for a slot, and then for its frame to leave. */
typedef struct sending {
    mp_obj_base_t base;
    controller_t *controller;
    can_frame_t frame;
    uint8_t slot;
    bool is_done;
    can_outcome_t outcome;
} sending_t;

/* asyncio lets one task wait for an object, so each call of arecv has its own. */
typedef struct {
    mp_obj_base_t base;
    controller_t *controller;
    mp_obj_t result;
} receiving_t;

static uint64_t deadline_of(mp_obj_t timeout_ms)
{
    mp_int_t ms =
        timeout_ms == mp_const_none ? -1 : within(timeout_ms, -1, INT32_MAX, "timeout_ms");
    return ms < 0 ? TIME_NEVER : ms == 0 ? 0 : timer_now_ns() + ms * NS_PER_MS;
}

/* As the bits of a frame's id. */
static uint32_t parse_flags(mp_obj_t given)
{
    mp_int_t flags = mp_obj_get_int(given);
    if (flags & ~(mp_int_t)(FLAG_RTR | FLAG_EXT_ID | FLAG_UNORDERED)) {
        mp_raise_ValueError(
            MP_ERROR_TEXT("the flags are FLAG_RTR, FLAG_EXT_ID and FLAG_UNORDERED"));
    }
    return (flags & FLAG_RTR ? CAN_REMOTE : 0) | (flags & FLAG_EXT_ID ? CAN_EXTENDED : 0);
}

static uint32_t parse_id(mp_obj_t given, uint32_t kind)
{
    mp_int_t id = mp_obj_is_int(given) && !mp_obj_is_small_int(given) ? -1 : mp_obj_get_int(given);
    if (id < 0 || id > can_id_max(kind)) {
        mp_raise_ValueError(MP_ERROR_TEXT("invalid id"));
    }
    return id | kind;
}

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
        uint32_t kind = parse_flags(items[2]), mask = parse_id(bit_mask, kind) | CAN_EXTENDED;
        uint32_t wanted = parse_id(id, kind) & mask;
        filters[count] = (can_rule_t){wanted, wanted, mask};
    }
    can_set_filters(can_require_open(self)->bus, filters, count);
    return mp_const_none;
}
MP_DEFINE_CONST_FUN_OBJ_2(can_set_filters_obj, set_filters);

/* A slot is free once whoever cares has been told of its last frame. This tells waiting calls. */
uint32_t can_free_slots(controller_t *self)
{
    uint32_t waiting = can_waiting_slots(self->bus);
    for (uint32_t slot = 0; slot < CAN_SLOTS; slot++) {
        if (self->senders[slot] != NULL && !(waiting >> slot & 1)) {
            self->senders[slot]->outcome = self->bus->news->outcomes[slot];
            self->senders[slot]->is_done = true;
            self->senders[slot] = NULL;
            events_note(); /* It may be another task's, which has been polled already. */
        }
    }
    return ALL_SLOTS & ~waiting & ~self->irq.unannounced_slots;
}

/* Returns NO_SLOT if there is no room. */
static uint32_t enqueue(controller_t *self, const can_frame_t *frame)
{
    uint32_t slots = can_free_slots(self), reported = slots & ~self->irq.unreported_slots;
    if (slots == 0) {
        return NO_SLOT;
    }
    uint32_t slot = __builtin_ctz(reported != 0 ? reported : slots);
    if (self->irq.trigger & IRQ_TX) {
        self->irq.unannounced_slots |= 1U << slot;
        self->irq.unreported_slots |= 1U << slot;
    }
    can_send(self->bus, slot, frame);
    return slot;
}

static bool advance(sending_t *sending)
{
    controller_t *self = sending->controller;
    if (!sending->is_done && sending->slot == NO_SLOT) {
        sending->is_done = !self->is_open;
        sending->slot = self->is_open ? enqueue(self, &sending->frame) : NO_SLOT;
        if (sending->slot != NO_SLOT) {
            self->senders[sending->slot] = sending;
        }
    }
    can_free_slots(self);
    return sending->is_done;
}

static bool await_sending(sending_t *sending, uint64_t deadline_ns)
{
    while (!advance(sending) && timer_now_ns() < deadline_ns) {
        wait_interruptibly(deadline_ns);
    }
    return advance(sending);
}

static mp_obj_t sending_cancel(mp_obj_t self)
{
    sending_t *sending = MP_OBJ_TO_PTR(self);
    if (sending->slot == NO_SLOT) {
        sending->is_done = true;
    } else if (!sending->is_done) {
        can_cancel(sending->controller->bus, sending->slot);
    }
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_1(sending_cancel_obj, sending_cancel);

static void raise_if_bus_off(const controller_t *self)
{
    if (self->bus->news->errors.state == CAN_BUS_OFF) {
        raise_with_cause(EIO, "the CAN controller is bus-off; call restart()");
    }
}

static mp_obj_t sending_result(mp_obj_t self)
{
    const sending_t *sending = MP_OBJ_TO_PTR(self);
    if (sending->outcome == CAN_WITHDRAWN) {
        raise_with_cause(ECONNABORTED, "the CAN frame was cancelled before it had been sent");
    }
    if (sending->outcome != CAN_SENT) {
        raise_if_bus_off(sending->controller);
        raise_with_cause(EIO, "the CAN controller or its driver failed while the frame waited");
    }
    return MP_OBJ_NEW_SMALL_INT(sending->slot);
}
static MP_DEFINE_CONST_FUN_OBJ_1(sending_result_obj, sending_result);

static mp_uint_t sending_ioctl(mp_obj_t self, mp_uint_t request, uintptr_t wanted, int *error)
{
    return answer_poll(request, wanted, advance(MP_OBJ_TO_PTR(self)) ? MP_STREAM_POLL_RD : 0,
                       error);
}

static const mp_stream_p_t sending_protocol = {.ioctl = sending_ioctl};

static const mp_rom_map_elem_t sending_methods_table[] = {
    {MP_ROM_QSTR(MP_QSTR_result), MP_ROM_PTR(&sending_result_obj)},
    {MP_ROM_QSTR(MP_QSTR_cancel), MP_ROM_PTR(&sending_cancel_obj)},
};
static MP_DEFINE_CONST_DICT(sending_methods, sending_methods_table);

static MP_DEFINE_CONST_OBJ_TYPE(sending_type, MP_QSTR_Sending, MP_TYPE_FLAG_NONE, protocol,
                                &sending_protocol, locals_dict, &sending_methods);

static sending_t *new_sending(controller_t *self, const can_frame_t *frame)
{
    sending_t *sending = m_new_obj(sending_t);
    *sending = (sending_t){{&sending_type}, self, *frame, NO_SLOT, false, CAN_WITHDRAWN};
    return sending;
}

enum {
    SEND_ID,
    SEND_DATA,
    SEND_FLAGS,
    SEND_TIMEOUT
};
static const mp_arg_t send_arguments[] = {
    {MP_QSTR_id, MP_ARG_REQUIRED | MP_ARG_OBJ, {0}},
    {MP_QSTR_data, MP_ARG_REQUIRED | MP_ARG_OBJ, {0}},
    {MP_QSTR_flags, MP_ARG_OBJ, {.u_rom_obj = MP_ROM_INT(0)}},
    {MP_QSTR_timeout_ms, MP_ARG_KW_ONLY | MP_ARG_OBJ, {.u_rom_obj = MP_ROM_INT(0)}},
};

static can_frame_t parse_frame(mp_obj_t self_in, const mp_arg_val_t *given)
{
    can_frame_t frame = {.id =
                             parse_id(given[SEND_ID].u_obj, parse_flags(given[SEND_FLAGS].u_obj))};
    mp_buffer_info_t data;
    mp_get_buffer_raise(given[SEND_DATA].u_obj, &data, MP_BUFFER_READ);
    if (data.len > CAN_DATA_BYTES) {
        mp_raise_msg(&mp_type_OverflowError, MP_ERROR_TEXT("data too long: a frame holds 8 bytes"));
    }
    frame.length = data.len;
    memcpy(frame.data, data.len > 0 ? data.buf : "", data.len);
    const controller_t *self = can_require_open(self_in);
    if (!can_may_send(self->bus, frame.id)) {
        char cause[96];
        snprintf(cause, sizeof(cause), "this app is not granted to send the %s 0x%x on can%d",
                 frame.id & CAN_EXTENDED ? "extended identifier" : "identifier",
                 (unsigned)(frame.id & CAN_EXTENDED_ID_MAX), self->number);
        raise_with_cause(EPERM, cause);
    }
    raise_if_bus_off(self);
    return frame;
}

static mp_obj_t controller_send(size_t count, const mp_obj_t *arguments, mp_map_t *keywords)
{
    mp_arg_val_t given[MP_ARRAY_SIZE(send_arguments)];
    mp_arg_parse_all(count - 1, arguments + 1, keywords, MP_ARRAY_SIZE(given), send_arguments,
                     given);
    controller_t *self = MP_OBJ_TO_PTR(arguments[0]);
    uint64_t deadline_ns = deadline_of(given[SEND_TIMEOUT].u_obj);
    can_frame_t frame = parse_frame(arguments[0], given);
    if (deadline_ns == 0) {
        uint32_t slot = enqueue(self, &frame);
        return slot == NO_SLOT ? mp_const_none : MP_OBJ_NEW_SMALL_INT(slot);
    }
    sending_t *sending = new_sending(self, &frame);
    if (!await_sending(sending, deadline_ns)) {
        sending_cancel(MP_OBJ_FROM_PTR(sending));
        await_sending(sending, timer_now_ns() + WITHDRAWAL_NS);
        if (sending->outcome == CAN_WITHDRAWN) {
            raise_with_cause(ETIMEDOUT, "the CAN frame was not sent in time, and is cancelled");
        }
    }
    return sending_result(MP_OBJ_FROM_PTR(sending));
}
MP_DEFINE_CONST_FUN_OBJ_KW(can_send_obj, 1, controller_send);

static mp_obj_t controller_asend(size_t count, const mp_obj_t *arguments, mp_map_t *keywords)
{
    mp_arg_val_t given[SEND_TIMEOUT];
    mp_arg_parse_all(count - 1, arguments + 1, keywords, MP_ARRAY_SIZE(given), send_arguments,
                     given);
    can_frame_t frame = parse_frame(arguments[0], given);
    return call_frozen(qstr_from_str("lions._wait"), MP_QSTR_finished,
                       MP_OBJ_FROM_PTR(new_sending(MP_OBJ_TO_PTR(arguments[0]), &frame)));
}
MP_DEFINE_CONST_FUN_OBJ_KW(can_asend_obj, 1, controller_asend);

static mp_obj_t cancel_send(mp_obj_t self_in, mp_obj_t index)
{
    mp_uint_t slot = mp_obj_get_int(index);
    controller_t *self = can_require_open(self_in);
    if (slot >= CAN_SLOTS) {
        mp_raise_msg(&mp_type_IndexError, MP_ERROR_TEXT("the index must be under TX_QUEUE_LEN"));
    }
    if (!(can_waiting_slots(self->bus) >> slot & 1)) {
        return mp_const_false;
    }
    if (self->senders[slot] == NULL) { /* A handler may fill the slot again during the wait. */
        self->senders[slot] = new_sending(self, &self->bus->requests->slots[slot].frame);
        self->senders[slot]->slot = slot;
    }
    sending_t *sending = self->senders[slot];
    sending_cancel(MP_OBJ_FROM_PTR(sending));
    if (!await_sending(sending, timer_now_ns() + WITHDRAWAL_NS)) {
        raise_with_cause(ETIMEDOUT, "the CAN controller does not give the frame back");
    }
    return mp_obj_new_bool(sending->outcome != CAN_SENT);
}
MP_DEFINE_CONST_FUN_OBJ_2(can_cancel_send_obj, cancel_send);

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
    uint64_t deadline_ns = deadline_of(given[RECV_TIMEOUT].u_obj);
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
