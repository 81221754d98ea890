/*
 * UART.irq(). The driver only counts events, so none is lost however late the handler runs. A
 * handler that takes one byte or one frame is called again for the next.
 */
#include "modules/machine/uart/port.h"

#define ALL_TRIGGERS (UART_IRQ_RX | UART_IRQ_RXIDLE | UART_IRQ_TXIDLE | UART_IRQ_BREAK)

MP_REGISTER_ROOT_POINTER(void *uart_roots);

static mp_obj_t *handler_of(const uart_object_t *self)
{
    return (mp_obj_t *)MP_STATE_PORT(uart_roots) + (self - uart_objects);
}

/* Of the bytes that are still unread, those that the handler has not been called for. */
static uint32_t untold_bytes(const uart_object_t *self)
{
    size_t available = uart_available(self->port);
    uint32_t told = self->irq.bytes - self->port->requests->input_head;
    return told <= available ? available - told : available;
}

static unsigned untold_events(const uart_object_t *self)
{
    if (self->irq.trigger == 0) {
        return 0;
    }
    const struct uart_status *status = self->port->status;
    unsigned events = (untold_bytes(self) > 0 ? UART_IRQ_RX : 0) |
                      (self->irq.frames != status->frames ? UART_IRQ_RXIDLE : 0) |
                      (self->irq.bursts_sent != status->bursts_sent ? UART_IRQ_TXIDLE : 0) |
                      (self->irq.breaks != status->errors.breaks ? UART_IRQ_BREAK : 0);
    return events & self->irq.trigger;
}

static mp_obj_t call_handler(mp_obj_t self_in)
{
    uart_object_t *self = MP_OBJ_TO_PTR(self_in);
    uart_irq_t *irq = &self->irq;
    const uart_port_t *port = self->port;
    irq->is_scheduled = false;
    unsigned events = untold_events(self);
    if (events == 0) {
        return mp_const_none;
    }
    irq->flags = events;
    if (events & UART_IRQ_RX) {
        uint32_t head = port->requests->input_head;
        irq->bytes = (irq->bytes - head <= uart_available(port) ? irq->bytes : head) + 1;
    }
    irq->frames += (events & UART_IRQ_RXIDLE) != 0;
    irq->breaks += (events & UART_IRQ_BREAK) != 0;
    irq->bursts_sent = events & UART_IRQ_TXIDLE ? port->status->bursts_sent : irq->bursts_sent;
    mp_call_function_1(*handler_of(self), self_in);
    uint32_t frames = port->status->frames;
    if ((events & UART_IRQ_RXIDLE) && uart_available(port) == 0) {
        irq->frames = frames; /* It has read them all, and another call would find nothing. */
    }
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_1(call_handler_obj, call_handler);

static bool may_schedule(const uart_object_t *self)
{
    return !self->irq.is_scheduled && untold_events(self) != 0 &&
           mp_sched_num_pending() < MICROPY_SCHEDULER_DEPTH / 2;
}

static void schedule_handlers(void)
{
    for (uart_object_t *self = uart_objects; self < uart_objects + UART_PORTS_MAX; self++) {
        if (may_schedule(self)) {
            self->irq.is_scheduled = mp_sched_schedule(MP_OBJ_FROM_PTR(&call_handler_obj), self);
        }
    }
}

static uint64_t handlers_due_ns(void)
{
    for (size_t index = 0; index < UART_PORTS_MAX; index++) {
        if (may_schedule(&uart_objects[index])) {
            return 0;
        }
    }
    return TIME_NEVER;
}

static void forget_handlers(void)
{
    for (size_t index = 0; index < UART_PORTS_MAX; index++) {
        uart_irq_t *irq = &uart_objects[index].irq;
        *irq = (uart_irq_t){.base = irq->base};
    }
    MP_STATE_PORT(uart_roots) = NULL;
}

static mp_obj_t irq_flags(mp_obj_t self)
{
    return mp_obj_new_int(((uart_irq_t *)MP_OBJ_TO_PTR(self))->flags);
}
static MP_DEFINE_CONST_FUN_OBJ_1(irq_flags_obj, irq_flags);

static mp_obj_t irq_trigger(mp_obj_t self)
{
    return mp_obj_new_int(((uart_irq_t *)MP_OBJ_TO_PTR(self))->trigger);
}
static MP_DEFINE_CONST_FUN_OBJ_1(irq_trigger_obj, irq_trigger);

static const mp_rom_map_elem_t irq_methods_table[] = {
    {MP_ROM_QSTR(MP_QSTR_flags), MP_ROM_PTR(&irq_flags_obj)},
    {MP_ROM_QSTR(MP_QSTR_trigger), MP_ROM_PTR(&irq_trigger_obj)},
};
static MP_DEFINE_CONST_DICT(irq_methods, irq_methods_table);

static MP_DEFINE_CONST_OBJ_TYPE(irq_type, MP_QSTR_irq, MP_TYPE_FLAG_NONE, locals_dict,
                                &irq_methods);

/* Input that is waiting already is news to a new handler. Nothing else of the past is. */
static void set_handler(uart_object_t *self, mp_obj_t handler, uint8_t trigger)
{
    static python_part_t part = {
        .poll = schedule_handlers, .due_ns = handlers_due_ns, .stop = forget_handlers};
    if (MP_STATE_PORT(uart_roots) == NULL) {
        python_register(&part);
        MP_STATE_PORT(uart_roots) = m_new0(mp_obj_t, UART_PORTS_MAX);
    }
    const uart_port_t *port = self->port;
    *handler_of(self) = handler;
    self->irq.trigger = handler == mp_const_none ? 0 : trigger;
    self->irq.bytes = port->requests->input_head;
    uint32_t frames = port->status->frames;
    self->irq.frames = frames - (uart_frame_bytes(port) > 0 && frames == port->status->frames);
    self->irq.bursts_sent = port->status->bursts_sent;
    self->irq.breaks = port->status->errors.breaks;
}

/* With no arguments it changes nothing. */
static mp_obj_t port_irq(size_t count, const mp_obj_t *arguments, mp_map_t *keywords)
{
    static const mp_arg_t allowed[] = {
        {MP_QSTR_handler, MP_ARG_OBJ, {.u_rom_obj = MP_ROM_NONE}},
        {MP_QSTR_trigger, MP_ARG_INT, {.u_int = 0}},
        {MP_QSTR_hard, MP_ARG_OBJ, {0}}, /* All are soft. */
    };
    mp_arg_val_t given[MP_ARRAY_SIZE(allowed)];
    mp_arg_parse_all(count - 1, arguments + 1, keywords, MP_ARRAY_SIZE(allowed), allowed, given);
    if (given[1].u_int & ~(mp_int_t)ALL_TRIGGERS) {
        mp_raise_ValueError(
            MP_ERROR_TEXT("the triggers are IRQ_RX, IRQ_RXIDLE, IRQ_TXIDLE and IRQ_BREAK"));
    }
    require_handler(given[0].u_obj);
    uart_object_t *self = MP_OBJ_TO_PTR(arguments[0]);
    if (count > 1 || keywords->used > 0) {
        set_handler(self, given[0].u_obj, given[1].u_int);
    }
    self->irq.base.type = &irq_type;
    return MP_OBJ_FROM_PTR(&self->irq);
}
MP_DEFINE_CONST_FUN_OBJ_KW(uart_irq_obj, 1, port_irq);
