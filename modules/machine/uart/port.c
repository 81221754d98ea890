/* machine.UART: its settings, and the type. */
#include "modules/machine/uart/port.h"

#include "modules/machine/machine.h"
#include "modules/machine/settings.h"
#include "runtime/app.h"

#define DEFAULT_BAUD 115200

uart_object_t uart_objects[UART_PORTS_MAX];

uart_object_t *uart_if_open(mp_obj_t self)
{
    uart_object_t *uart = MP_OBJ_TO_PTR(self);
    if (!uart->port->status->is_open) {
        raise_with_cause(EBADF, "the UART is closed: call init()");
    }
    return uart;
}

static void raise_if_refused(const uart_object_t *wanted, uart_reply_t reply)
{
    const char *why = "refuses these settings";
    int number = 0;
    switch (reply) {
    case UART_DONE:
        return;
    case UART_NO_SUCH_RATE:
        why = "cannot run at %d baud", number = (int)wanted->line.baud;
        break;
    case UART_NO_SUCH_BITS:
        why = "cannot send characters of %d bits", number = wanted->line.bits;
        break;
    case UART_CANNOT_INVERT:
        why = wanted->line.invert & (UART_INVERT_TX | UART_INVERT_RX)
                  ? "cannot invert TX or RX"
                  : "has no direction line to invert without rs485=True";
        break;
    case UART_NO_HANDSHAKE:
        why = wanted->line.flow != 0
                  ? "has no RTS or CTS on this board, and so no flow control"
                  : "has no RTS on this board: for RS-485, add a direction_pin to its grant";
        break;
    case UART_RTS_IS_TAKEN:
        why = "cannot use RTS for both flow control and RS-485";
        break;
    default:
        break;
    }
    vstr_t text;
    vstr_init(&text, 96);
    vstr_printf(&text, "uart%d ", wanted->port->number);
    vstr_printf(&text, why, number);
    nlr_raise(mp_obj_new_exception_arg1(&mp_type_ValueError, mp_obj_new_str_from_vstr(&text)));
}

/* `wanted` has the value of each setting that is left out. A refusal changes nothing. */
static void configure(uart_object_t *self, uart_object_t wanted, size_t count,
                      const mp_obj_t *arguments, mp_map_t *keywords)
{
    enum {
        BAUD,
        BITS,
        PARITY,
        STOP,
        FLOW,
        INVERT,
        TIMEOUT,
        GAP,
        RXBUF,
        TXBUF,
        RS485,
        IDLE
    };
    static const mp_arg_t allowed[] = {
        {MP_QSTR_baudrate, MP_ARG_OBJ, {0}},
        {MP_QSTR_bits, MP_ARG_OBJ, {0}},
        {MP_QSTR_parity, MP_ARG_OBJ, {0}},
        {MP_QSTR_stop, MP_ARG_OBJ, {0}},
        {MP_QSTR_flow, MP_ARG_KW_ONLY | MP_ARG_OBJ, {0}},
        {MP_QSTR_invert, MP_ARG_KW_ONLY | MP_ARG_OBJ, {0}},
        {MP_QSTR_timeout, MP_ARG_KW_ONLY | MP_ARG_OBJ, {0}},
        {MP_QSTR_timeout_char, MP_ARG_KW_ONLY | MP_ARG_OBJ, {0}},
        {MP_QSTR_rxbuf, MP_ARG_KW_ONLY | MP_ARG_OBJ, {0}},
        {MP_QSTR_txbuf, MP_ARG_KW_ONLY | MP_ARG_OBJ, {0}},
        {MP_QSTR_rs485, MP_ARG_KW_ONLY | MP_ARG_OBJ, {0}},
        {MP_QSTR_idle_us, MP_ARG_KW_ONLY | MP_ARG_OBJ, {0}},
        /* The board's file fixes the pins. */
        {MP_QSTR_tx, MP_ARG_KW_ONLY | MP_ARG_OBJ, {0}},
        {MP_QSTR_rx, MP_ARG_KW_ONLY | MP_ARG_OBJ, {0}},
        {MP_QSTR_rts, MP_ARG_KW_ONLY | MP_ARG_OBJ, {0}},
        {MP_QSTR_cts, MP_ARG_KW_ONLY | MP_ARG_OBJ, {0}},
    };
    mp_arg_val_t given[MP_ARRAY_SIZE(allowed)];
    mp_arg_parse_all(count, arguments, keywords, MP_ARRAY_SIZE(allowed), allowed, given);
    uart_line_t *line = &wanted.line;
    line->baud = setting_within(given[BAUD], line->baud, 1, INT32_MAX, "baudrate");
    line->bits = setting_within(given[BITS], line->bits, 5, 9, "bits");
    if (given[PARITY].u_obj == mp_const_none) {
        line->parity = UART_PARITY_NONE;
    } else if (given[PARITY].u_obj != MP_OBJ_NULL) {
        line->parity = UART_PARITY_EVEN + within(given[PARITY].u_obj, 0, 1, "parity, unless None,");
    }
    line->stop_bits = setting_within(given[STOP], line->stop_bits, 1, 2, "stop");
    line->flow = setting_within(given[FLOW], line->flow, 0, UART_FLOW_CTS | UART_FLOW_RTS, "flow");
    line->invert =
        setting_within(given[INVERT], line->invert, 0,
                       UART_INVERT_TX | UART_INVERT_RX | UART_INVERT_DIRECTION, "invert");
    wanted.timeout_ms = setting_within(given[TIMEOUT], wanted.timeout_ms, 0, INT32_MAX, "timeout");
    wanted.timeout_char_ms =
        setting_within(given[GAP], wanted.timeout_char_ms, 0, INT32_MAX, "timeout_char");
    line->input_bytes =
        setting_within(given[RXBUF], line->input_bytes, 0, UART_RING_BYTES, "rxbuf");
    line->input_bytes = MAX(line->input_bytes, UART_INPUT_BYTES_MIN);
    setting_within(given[TXBUF], 0, 0, UART_RING_BYTES,
                   "txbuf"); /* Output always has the whole ring. */
    line->rs485 = setting_within(given[RS485], line->rs485, 0, 1, "rs485");
    line->idle_us = given[IDLE].u_obj == mp_const_none
                        ? 0
                        : setting_within(given[IDLE], line->idle_us, UART_IDLE_US_MIN,
                                         UART_IDLE_US_MAX, "idle_us");

    uart_drain(self); /* What was written goes out as the line was then. */
    raise_if_refused(&wanted, uart_open(self->port, line));
    self->line = *line;
    self->timeout_ms = wanted.timeout_ms;
    self->timeout_char_ms = wanted.timeout_char_ms;
}

static mp_obj_t port_init(size_t count, const mp_obj_t *arguments, mp_map_t *keywords)
{
    uart_object_t *self = MP_OBJ_TO_PTR(arguments[0]);
    configure(self, *self, count - 1, arguments + 1, keywords);
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_KW(init_obj, 1, port_init);

static mp_obj_t port_deinit(mp_obj_t self_in)
{
    uart_object_t *self = MP_OBJ_TO_PTR(self_in);
    uart_drain(self);
    self->irq.trigger = 0;
    uart_close(self->port);
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_1(deinit_obj, port_deinit);

/* With no id, it is the first port that the app is granted. */
static uart_object_t *granted_object(mp_obj_t id)
{
    const uart_client_config_t *granted = app_part("uart");
    PD_REQUIRE(granted != NULL); /* No other app links this file. */
    const uart_port_t *port = granted->ports;
    if (id != MP_OBJ_NULL) {
        int number = (int)within(id, 0, UINT8_MAX, "a UART's number");
        port = uart_find(number);
        if (port == NULL && number == 0) {
            raise_not_granted(
                "uart",
                "there is no uart0, because ports count from 1: this app's first is UART(%d)",
                granted->ports[0].number);
        }
        if (port == NULL) {
            raise_not_granted("uart",
                              "this app is granted uart%d%s, but not uart%d: use --uart %d=pty, "
                              "or add { port = %d } to uart in system.toml",
                              granted->ports[0].number,
                              granted->port_count > 1 ? " and others" : "", number, number, number);
        }
    }
    uart_object_t *self = &uart_objects[port - granted->ports];
    self->base.type = &machine_uart_port_type;
    self->port = port;
    return self;
}

/* With no settings it leaves an open port as it is. */
static mp_obj_t port_make_new(const mp_obj_type_t *type, size_t count, size_t keywords,
                              const mp_obj_t *arguments)
{
    (void)type;
    mp_map_t settings;
    uart_object_t *self = granted_object(split_off_id(count, keywords, arguments, &settings));
    if (count > 1 || settings.used > 0 || !self->port->status->is_open) {
        uart_object_t defaults = {.port = self->port, .line = UART_LINE_8N1(DEFAULT_BAUD)};
        defaults.line.rs485 = self->port->has_direction_pin;
        configure(self, defaults, count > 0 ? count - 1 : 0, arguments + (count > 0), &settings);
    }
    return MP_OBJ_FROM_PTR(self);
}

static void port_print(const mp_print_t *print, mp_obj_t self_in, mp_print_kind_t kind)
{
    (void)kind;
    static const char *const parities[] = {"None", "0", "1"};
    const uart_object_t *self = MP_OBJ_TO_PTR(self_in);
    const uart_line_t *line = &self->line;
    mp_printf(print, "UART(%d, baudrate=%u, bits=%d, parity=%s, stop=%d, flow=%d, invert=%d, ",
              self->port->number, line->baud, line->bits, parities[line->parity], line->stop_bits,
              line->flow, line->invert);
    mp_printf(print, "rxbuf=%u, timeout=%u, timeout_char=%u%s)", line->input_bytes,
              self->timeout_ms, self->timeout_char_ms, line->rs485 ? ", rs485=True" : "");
}

static mp_obj_t port_any(mp_obj_t self)
{
    return mp_obj_new_int_from_uint(uart_available(uart_if_open(self)->port));
}
static MP_DEFINE_CONST_FUN_OBJ_1(any_obj, port_any);

static mp_obj_t port_txdone(mp_obj_t self)
{
    return mp_obj_new_bool(uart_has_sent_all(((uart_object_t *)MP_OBJ_TO_PTR(self))->port));
}
static MP_DEFINE_CONST_FUN_OBJ_1(txdone_obj, port_txdone);

static mp_obj_t port_errors(mp_obj_t self)
{
    const uart_errors_t *errors = &((uart_object_t *)MP_OBJ_TO_PTR(self))->port->status->errors;
    mp_obj_t counts = mp_obj_new_dict(4);
    dict_set_number(counts, MP_QSTR_overruns, errors->overruns);
    dict_set_number(counts, MP_QSTR_framing, errors->framing);
    dict_set_number(counts, MP_QSTR_parity, errors->parity);
    dict_set_number(counts, MP_QSTR_breaks, errors->breaks);
    return counts;
}
static MP_DEFINE_CONST_FUN_OBJ_1(errors_obj, port_errors);

static const mp_rom_map_elem_t port_methods_table[] = {
    {MP_ROM_QSTR(MP_QSTR_init), MP_ROM_PTR(&init_obj)},
    {MP_ROM_QSTR(MP_QSTR_deinit), MP_ROM_PTR(&deinit_obj)},
    {MP_ROM_QSTR(MP_QSTR_close), MP_ROM_PTR(&deinit_obj)}, /* asyncio's streams call it. */
    {MP_ROM_QSTR(MP_QSTR_any), MP_ROM_PTR(&any_obj)},
    {MP_ROM_QSTR(MP_QSTR_read), MP_ROM_PTR(&uart_read_obj)},
    {MP_ROM_QSTR(MP_QSTR_readinto), MP_ROM_PTR(&uart_readinto_obj)},
    {MP_ROM_QSTR(MP_QSTR_readline), MP_ROM_PTR(&uart_readline_obj)},
    {MP_ROM_QSTR(MP_QSTR_readframe), MP_ROM_PTR(&uart_readframe_obj)},
    {MP_ROM_QSTR(MP_QSTR_areadframe), MP_ROM_PTR(&uart_areadframe_obj)},
    {MP_ROM_QSTR(MP_QSTR_write), MP_ROM_PTR(&uart_write_obj)},
    {MP_ROM_QSTR(MP_QSTR_awrite), MP_ROM_PTR(&uart_awrite_obj)},
    {MP_ROM_QSTR(MP_QSTR_flush), MP_ROM_PTR(&uart_flush_obj)},
    {MP_ROM_QSTR(MP_QSTR_aflush), MP_ROM_PTR(&uart_aflush_obj)},
    {MP_ROM_QSTR(MP_QSTR_txdone), MP_ROM_PTR(&txdone_obj)},
    {MP_ROM_QSTR(MP_QSTR_sendbreak), MP_ROM_PTR(&uart_sendbreak_obj)},
    {MP_ROM_QSTR(MP_QSTR_irq), MP_ROM_PTR(&uart_irq_obj)},
    {MP_ROM_QSTR(MP_QSTR_errors), MP_ROM_PTR(&errors_obj)},
    UART_SETTINGS,
    {MP_ROM_QSTR(MP_QSTR_IRQ_RX), MP_ROM_INT(UART_IRQ_RX)},
    {MP_ROM_QSTR(MP_QSTR_IRQ_RXIDLE), MP_ROM_INT(UART_IRQ_RXIDLE)},
    {MP_ROM_QSTR(MP_QSTR_IRQ_TXIDLE), MP_ROM_INT(UART_IRQ_TXIDLE)},
    {MP_ROM_QSTR(MP_QSTR_IRQ_BREAK), MP_ROM_INT(UART_IRQ_BREAK)},
};
static MP_DEFINE_CONST_DICT(port_methods, port_methods_table);

MP_DEFINE_CONST_OBJ_TYPE(machine_uart_port_type, MP_QSTR_UART, MP_TYPE_FLAG_ITER_IS_STREAM,
                         make_new, port_make_new, print, port_print, protocol,
                         &uart_stream_protocol, locals_dict, &port_methods);
