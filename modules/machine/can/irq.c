/*
 * CAN.irq. A handler runs as a scheduled callback, once for each event that is still there by then.
 * So it may take one frame at each call or all of them, and never finds none.
 */
#include "modules/machine/can/controller.h"

#include "lib/timer.h"

#define CALLS_IN_A_ROW 32

typedef struct {
    mp_obj_base_t base;
    controller_t *controller;
} irq_t;

static uint32_t errors_so_far(const controller_t *self)
{
    const can_errors_t *errors = &self->bus->news->errors;
    return errors->entered[0] + errors->entered[1] + errors->entered[2];
}

/*
 * A frame can finish before send() has returned, since the services run first. Its end is held back
 * for a whole interval between polls, in which the program can note the index that it was given.
 */
static uint32_t finished_among(const controller_t *self, uint32_t slots)
{
    return slots != 0 ? slots & ~self->irq.held_slots & ~can_waiting_slots(self->bus) : 0;
}

/* Of those slots, the one that was filled first. */
static uint32_t oldest(const controller_t *self, uint32_t slots)
{
    const can_slot_t *all = self->bus->requests->slots;
    uint32_t best = __builtin_ctz(slots);
    for (; slots != 0; slots &= slots - 1) {
        uint32_t slot = __builtin_ctz(slots);
        best = can_is_before(all[slot].order, all[best].order) ? slot : best;
    }
    return best;
}

/* The count of frames that have been read or announced. */
static uint32_t announced_tail(const controller_t *self)
{
    uint32_t head = self->bus->requests->head, announced = self->irq.announced_tail;
    return announced - head <= can_received_count(self->bus) ? announced : head;
}

static uint32_t unannounced(const controller_t *self)
{
    if (self == NULL || self->irq.handler == mp_const_none) {
        return 0;
    }
    uint32_t events = announced_tail(self) != self->bus->news->tail ? IRQ_RX : 0;
    events |= finished_among(self, self->irq.unannounced_slots) != 0 ? IRQ_TX : 0;
    events |= self->irq.announced_errors != errors_so_far(self) ? IRQ_STATE : 0;
    return events & self->irq.trigger;
}

static mp_obj_t announce(mp_obj_t self_in)
{
    controller_t *self = MP_OBJ_TO_PTR(self_in);
    controller_irq_t *irq = &self->irq;
    irq->is_scheduled = false;
    uint32_t events;
    for (unsigned left = CALLS_IN_A_ROW; left > 0 && (events = unannounced(self)) != 0; left--) {
        if (events & IRQ_RX) {
            irq->announced_tail = announced_tail(self) + 1;
        }
        if (events & IRQ_TX) {
            uint32_t slot = oldest(self, finished_among(self, irq->unannounced_slots));
            irq->unannounced_slots &= ~(1U << slot);
            events_note(); /* A call may wait for the slot. */
        }
        if (events & IRQ_STATE) {
            irq->announced_errors = errors_so_far(self);
        }
        mp_call_function_1(irq->handler, self_in);
    }
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_1(announce_obj, announce);

static bool must_schedule(const controller_t *self)
{
    return unannounced(self) != 0 && !self->irq.is_scheduled &&
           mp_sched_num_pending() < MICROPY_SCHEDULER_DEPTH;
}

static void schedule_handlers(void)
{
    for (uint32_t number = 1; number <= CAN_BUSES_MAX; number++) {
        controller_t *self = can_controller(number);
        if (self != NULL) {
            self->irq.held_slots = self->irq.new_slots;
            self->irq.new_slots = 0;
        }
        if (must_schedule(self)) {
            self->irq.is_scheduled =
                mp_sched_schedule(MP_OBJ_FROM_PTR(&announce_obj), MP_OBJ_FROM_PTR(self));
        }
    }
}

static uint64_t handlers_due_ns(void)
{
    for (uint32_t number = 1; number <= CAN_BUSES_MAX; number++) {
        const controller_t *self = can_controller(number);
        if (must_schedule(self) || (self != NULL && self->irq.held_slots != 0)) {
            return 0;
        }
    }
    return TIME_NEVER;
}

static mp_obj_t irq_flags(mp_obj_t self_in)
{
    controller_t *self = ((irq_t *)MP_OBJ_TO_PTR(self_in))->controller;
    controller_irq_t *irq = &self->irq;
    uint32_t flags = irq->trigger & IRQ_RX && can_received_count(self->bus) > 0 ? IRQ_RX : 0;
    uint32_t errors = errors_so_far(self), slots = finished_among(self, irq->unreported_slots);
    if (irq->trigger & IRQ_STATE && irq->reported_errors != errors) {
        irq->reported_errors = irq->announced_errors = errors;
        flags |= IRQ_STATE;
    }
    if (slots != 0) {
        uint32_t slot = oldest(self, slots);
        irq->unreported_slots &= ~(1U << slot);
        irq->unannounced_slots &= ~(1U << slot);
        events_note();
        flags |= IRQ_TX | slot << IRQ_TX_IDX_SHIFT;
        flags |= self->bus->news->outcomes[slot] == CAN_SENT ? 0 : IRQ_TX_FAILED;
    }
    return MP_OBJ_NEW_SMALL_INT(flags);
}
static MP_DEFINE_CONST_FUN_OBJ_1(irq_flags_obj, irq_flags);

static void set_trigger(mp_obj_t self_in, mp_int_t trigger)
{
    controller_t *self = can_require_open(self_in);
    controller_irq_t *irq = &self->irq;
    if (trigger & ~(mp_int_t)(IRQ_RX | IRQ_TX | IRQ_STATE)) {
        mp_raise_ValueError(MP_ERROR_TEXT("the triggers are IRQ_RX, IRQ_TX and IRQ_STATE"));
    }
    if (!(trigger & irq->trigger & IRQ_TX)) {
        irq->unreported_slots = trigger & IRQ_TX ? can_waiting_slots(self->bus) : 0;
        irq->unannounced_slots = irq->unreported_slots;
    }
    if (!(irq->trigger & IRQ_STATE)) {
        irq->reported_errors = irq->announced_errors = errors_so_far(self);
    }
    irq->announced_tail = self->bus->requests->head;
    irq->trigger = trigger;
}

/* Returns the trigger as it was. */
static mp_obj_t irq_trigger(size_t count, const mp_obj_t *arguments)
{
    controller_t *self = ((irq_t *)MP_OBJ_TO_PTR(arguments[0]))->controller;
    mp_obj_t before = MP_OBJ_NEW_SMALL_INT(self->irq.trigger);
    if (count > 1) {
        set_trigger(MP_OBJ_FROM_PTR(self), mp_obj_get_int(arguments[1]));
    }
    return before;
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(irq_trigger_obj, 1, 2, irq_trigger);

static const mp_rom_map_elem_t irq_methods_table[] = {
    {MP_ROM_QSTR(MP_QSTR_flags), MP_ROM_PTR(&irq_flags_obj)},
    {MP_ROM_QSTR(MP_QSTR_trigger), MP_ROM_PTR(&irq_trigger_obj)},
};
static MP_DEFINE_CONST_DICT(irq_methods, irq_methods_table);

static MP_DEFINE_CONST_OBJ_TYPE(irq_type, MP_QSTR_irq, MP_TYPE_FLAG_NONE, locals_dict,
                                &irq_methods);

/* With no arguments it changes nothing. */
static mp_obj_t controller_irq(size_t count, const mp_obj_t *arguments, mp_map_t *keywords)
{
    static python_part_t part = {.poll = schedule_handlers, .due_ns = handlers_due_ns};
    enum {
        HANDLER,
        TRIGGER
    };
    static const mp_arg_t allowed[] = {
        {MP_QSTR_handler, MP_ARG_OBJ, {.u_rom_obj = MP_ROM_NONE}},
        {MP_QSTR_trigger, MP_ARG_INT, {.u_int = 0}},
        {MP_QSTR_hard, MP_ARG_OBJ, {0}}, /* All are soft. */
    };
    mp_arg_val_t given[MP_ARRAY_SIZE(allowed)];
    mp_arg_parse_all(count - 1, arguments + 1, keywords, MP_ARRAY_SIZE(allowed), allowed, given);
    controller_t *self = can_require_open(arguments[0]);
    require_handler(given[HANDLER].u_obj);
    if (self->irq.object == MP_OBJ_NULL) {
        irq_t *irq = mp_obj_malloc(irq_t, &irq_type);
        irq->controller = self;
        self->irq.object = MP_OBJ_FROM_PTR(irq);
    }
    if (count > 1 || keywords->used > 0) {
        set_trigger(arguments[0], given[TRIGGER].u_int);
        self->irq.handler = given[HANDLER].u_obj;
        python_register(&part);
    }
    return self->irq.object;
}
MP_DEFINE_CONST_FUN_OBJ_KW(can_irq_obj, 1, controller_irq);
