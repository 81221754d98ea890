/*
 * machine.CAN: sending. MicroPython's send never waits. With `timeout_ms` it does, and asend leaves
 * the waiting to asyncio.
 */
#include <stdio.h>
#include <string.h>

#include "modules/machine/can/controller.h"

#include "lib/timer.h"

#define NO_SLOT CAN_SLOTS
#define WITHDRAWAL_NS (10 * NS_PER_S) /* for a frame on the wire to end, or a driver to restart */

/* A call that waits for a slot, and then for its frame to leave. */
typedef struct sending {
    mp_obj_base_t base;
    controller_t *controller;
    can_frame_t frame;
    uint8_t slot;
    bool is_done;
    can_outcome_t outcome;
} sending_t;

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
        self->irq.new_slots |= 1U << slot;
        self->irq.held_slots |= 1U << slot;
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

/* A call that is interrupted takes its frame back, as one that times out does. */
static bool await_sending(sending_t *sending, uint64_t deadline_ns)
{
    nlr_buf_t handler;
    if (nlr_push(&handler) != 0) {
        sending_cancel(MP_OBJ_FROM_PTR(sending));
        nlr_jump(handler.ret_val);
    }
    while (!advance(sending) && timer_now_ns() < deadline_ns) {
        wait_interruptibly(deadline_ns);
    }
    nlr_pop();
    return advance(sending);
}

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

static bool sending_is_done(mp_obj_t self)
{
    return advance(MP_OBJ_TO_PTR(self));
}

DEFINE_JOB_TYPE(sending_type, MP_QSTR_Sending, sending_is_done, sending_result, sending_cancel);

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
    can_frame_t frame = {
        .id = can_parse_id(given[SEND_ID].u_obj, can_parse_flags(given[SEND_FLAGS].u_obj))};
    mp_buffer_info_t data;
    mp_get_buffer_raise(given[SEND_DATA].u_obj, &data, MP_BUFFER_READ);
    if (data.len > CAN_DATA_BYTES) {
        mp_raise_msg(&mp_type_OverflowError, MP_ERROR_TEXT("data too long: a frame holds 8 bytes"));
    }
    frame.length = data.len;
    memcpy(frame.data, data.len > 0 ? data.buf : "", data.len);
    const controller_t *self = can_require_open(self_in);
    if (!can_may_send(self->bus, frame.id)) {
        bool is_extended = frame.id & CAN_EXTENDED;
        unsigned id = frame.id & CAN_EXTENDED_ID_MAX;
        char cause[160];
        snprintf(cause, sizeof(cause),
                 "this app is not granted to send the %s 0x%x on can%d: "
                 "add \"%0*X\" to can.send in system.toml",
                 is_extended ? "extended identifier" : "identifier", id, self->number,
                 is_extended ? 8 : 3, id);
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
    uint64_t deadline_ns = can_deadline_of(given[SEND_TIMEOUT].u_obj);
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
    return awaitable_of(MP_OBJ_FROM_PTR(new_sending(MP_OBJ_TO_PTR(arguments[0]), &frame)));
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
