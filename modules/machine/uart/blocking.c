/* The calls of machine.UART that wait. A callback may resize a buffer, so each fetches it anew. */
#include "modules/machine/uart/port.h"

#define FLUSH_PATIENCE_MIN_NS NS_PER_S
#define NO_LIMIT SIZE_MAX

/* With `grace_ns`, it waits at least that long for a peer that is in the middle of a frame. */
static bool await_input(mp_obj_t self, uint64_t patience_ms, uint64_t grace_ns)
{
    uint64_t began_ns = timer_now_ns();
    for (uint64_t now_ns = began_ns;; now_ns = timer_now_ns()) {
        const uart_port_t *port = uart_if_open(self)->port;
        uint64_t wait_ns = MAX(patience_ms * NS_PER_MS, port->status->is_receiving ? grace_ns : 0);
        if (uart_available(port) > 0) {
            return true;
        }
        if (now_ns - began_ns >= wait_ns) {
            return false;
        }
        wait_interruptibly(began_ns + wait_ns);
    }
}

/* A call that knows what it still lacks waits `timeout` for it, unless `timeout_char` is set. */
static bool await_next(mp_obj_t self, size_t taken, bool knows_its_end)
{
    const uart_object_t *uart = MP_OBJ_TO_PTR(self);
    if (taken == 0) {
        return await_input(self, uart->timeout_ms, 0);
    }
    bool is_patient = knows_its_end && uart->timeout_char_ms == 0;
    return await_input(self, is_patient ? uart->timeout_ms : uart->timeout_char_ms,
                       uart_character_ns(&uart->line) * 3 / 2 + NS_PER_MS);
}

static size_t limit_of(size_t count, const mp_obj_t *arguments, size_t index)
{
    bool has_none = count <= index || arguments[index] == mp_const_none;
    mp_int_t limit = has_none ? -1 : mp_obj_get_int(arguments[index]);
    return limit < 0 ? NO_LIMIT : (size_t)limit;
}

/* The room comes first, so that a full heap loses no input. */
static void append(vstr_t *text, const uart_port_t *port, size_t bytes)
{
    vstr_hint_size(text, bytes + 1);
    text->len += uart_read(port, text->buf + text->len, bytes);
}

static mp_obj_t gather(mp_obj_t self, size_t limit, bool to_newline)
{
    const uart_port_t *port = uart_if_open(self)->port;
    bool knows_its_end = to_newline || limit != NO_LIMIT;
    limit = knows_its_end ? limit : UART_RING_BYTES; /* or a busy line would never let it return */
    if (limit == 0) {
        return mp_const_empty_bytes;
    }
    if (!await_next(self, 0, knows_its_end)) {
        return mp_const_none;
    }
    vstr_t text;
    vstr_init(&text, 1);
    size_t line_bytes;
    do {
        size_t available = uart_available(port);
        line_bytes = to_newline ? uart_bytes_until(port, '\n') : 0;
        append(&text, port, MIN(line_bytes > 0 ? line_bytes : available, limit - text.len));
    } while (line_bytes == 0 && text.len < limit && await_next(self, text.len, knows_its_end));
    return mp_obj_new_bytes_from_vstr(&text);
}

static mp_obj_t port_read(size_t count, const mp_obj_t *arguments)
{
    return gather(arguments[0], limit_of(count, arguments, 1), false);
}
MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(uart_read_obj, 1, 2, port_read);

static mp_obj_t port_readline(size_t count, const mp_obj_t *arguments)
{
    return gather(arguments[0], limit_of(count, arguments, 1), true);
}
MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(uart_readline_obj, 1, 2, port_readline);

static mp_obj_t port_readinto(size_t count, const mp_obj_t *arguments)
{
    const uart_port_t *port = uart_if_open(arguments[0])->port;
    size_t limit = limit_of(count, arguments, 2), taken = 0;
    for (bool has_input = false;; has_input = true) {
        mp_buffer_info_t buffer;
        mp_get_buffer_raise(arguments[1], &buffer, MP_BUFFER_WRITE);
        limit = MIN(limit, buffer.len);
        if (has_input && taken < limit) {
            taken += uart_read(port, (uint8_t *)buffer.buf + taken, limit - taken);
        }
        if (taken >= limit) {
            return mp_obj_new_int_from_uint(taken);
        }
        if (!await_next(arguments[0], taken, true)) {
            return taken > 0 ? mp_obj_new_int_from_uint(taken) : mp_const_none;
        }
    }
}
MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(uart_readinto_obj, 2, 3, port_readinto);

mp_obj_t uart_take_frame(const uart_object_t *self)
{
    size_t bytes = uart_frame_bytes(self->port);
    if (bytes == 0) {
        return mp_const_none;
    }
    vstr_t text;
    vstr_init(&text, bytes + 1);
    append(&text, self->port, bytes);
    return mp_obj_new_bytes_from_vstr(&text);
}

/* The time-out is for the frame's start. */
static mp_obj_t port_readframe(size_t count, const mp_obj_t *arguments, mp_map_t *keywords)
{
    static const mp_arg_t allowed[] = {{MP_QSTR_timeout, MP_ARG_OBJ, {.u_rom_obj = MP_ROM_NONE}}};
    mp_arg_val_t given;
    mp_arg_parse_all(count - 1, arguments + 1, keywords, 1, allowed, &given);
    const uart_object_t *self = uart_if_open(arguments[0]);
    uint64_t timeout_ms = given.u_obj == mp_const_none
                              ? self->timeout_ms
                              : (uint64_t)within(given.u_obj, 0, INT32_MAX, "timeout");
    for (uint64_t deadline_ns = timer_now_ns() + timeout_ms * NS_PER_MS;;) {
        bool is_late = timer_now_ns() >= deadline_ns;
        bool has_started = self->port->status->is_receiving;
        mp_obj_t frame = uart_take_frame(uart_if_open(arguments[0]));
        if (frame != mp_const_none || (is_late && !has_started)) {
            return frame;
        }
        wait_interruptibly(has_started ? TIME_NEVER : deadline_ns);
    }
}
MP_DEFINE_CONST_FUN_OBJ_KW(uart_readframe_obj, 1, port_readframe);

static bool await_room(mp_obj_t self, size_t sent, size_t left)
{
    const uart_object_t *uart = MP_OBJ_TO_PTR(self);
    uint64_t patience_ms =
        sent > 0 && uart->timeout_char_ms > 0 ? uart->timeout_char_ms : uart->timeout_ms;
    for (uart_progress_t progress = {0}; !uart_has_room_for(uart_if_open(self)->port, left);) {
        if (uart_is_stalled(uart->port, &progress, patience_ms * NS_PER_MS)) {
            return false;
        }
        wait_interruptibly(progress.deadline_ns);
    }
    return true;
}

size_t uart_put_buffer(const uart_object_t *self, mp_obj_t buffer, size_t start, size_t end)
{
    mp_buffer_info_t data;
    mp_get_buffer_raise(buffer, &data, MP_BUFFER_READ);
    if (data.len < end) {
        mp_raise_ValueError(MP_ERROR_TEXT("the buffer shrank while it was being written"));
    }
    return start < end ? uart_write(self->port, (uint8_t *)data.buf + start, end - start) : 0;
}

/* As other streams' is: write(buffer), write(buffer, most) or write(buffer, start, most). */
static mp_obj_t port_write(size_t count, const mp_obj_t *arguments)
{
    const uart_object_t *self = uart_if_open(arguments[0]);
    size_t start = count == 4 ? limit_of(count, arguments, 2) : 0;
    size_t limit = limit_of(count, arguments, count == 4 ? 3 : 2), sent = 0;
    mp_buffer_info_t data;
    mp_get_buffer_raise(arguments[1], &data, MP_BUFFER_READ);
    start = MIN(start, data.len);
    limit = MIN(limit, data.len - start);
    while (sent < limit && await_room(arguments[0], sent, limit - sent)) {
        sent += uart_put_buffer(self, arguments[1], start + sent, start + limit);
    }
    return sent > 0 || limit == 0 ? mp_obj_new_int_from_uint(sent) : mp_const_none;
}
MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(uart_write_obj, 2, 4, port_write);

bool uart_drain(const uart_object_t *self)
{
    uint64_t patience_ns = MAX(self->timeout_ms * NS_PER_MS, FLUSH_PATIENCE_MIN_NS);
    for (uart_progress_t progress = {0}; !uart_has_sent_all(self->port);) {
        if (uart_is_stalled(self->port, &progress, patience_ns)) {
            return false;
        }
        wait_interruptibly(progress.deadline_ns);
    }
    return true;
}

static mp_obj_t port_flush(mp_obj_t self)
{
    if (!uart_drain(uart_if_open(self))) {
        raise_with_cause(ETIMEDOUT, "the UART has stopped sending: is its peer holding CTS?");
    }
    return mp_const_none;
}
MP_DEFINE_CONST_FUN_OBJ_1(uart_flush_obj, port_flush);

static mp_obj_t port_sendbreak(mp_obj_t self)
{
    do {
        port_flush(self);
    } while (uart_send_break(uart_if_open(self)->port) == UART_IS_SENDING);
    return port_flush(self);
}
MP_DEFINE_CONST_FUN_OBJ_1(uart_sendbreak_obj, port_sendbreak);

static mp_uint_t stream_read(mp_obj_t self, void *to, mp_uint_t bytes, int *error)
{
    if (bytes > 0 && !await_next(self, 0, true)) {
        return stream_result(-EAGAIN, error);
    }
    return uart_read(uart_if_open(self)->port, to, bytes);
}

static mp_uint_t stream_write(mp_obj_t self, const void *from, mp_uint_t bytes, int *error)
{
    if (bytes > 0 && !await_room(self, 0, bytes)) {
        return stream_result(-EAGAIN, error);
    }
    return uart_write(uart_if_open(self)->port, from, bytes);
}

static mp_uint_t stream_ioctl(mp_obj_t self, mp_uint_t request, uintptr_t wanted, int *error)
{
    const uart_port_t *port = ((uart_object_t *)MP_OBJ_TO_PTR(self))->port;
    if (request == MP_STREAM_FLUSH) {
        port_flush(self);
        return 0;
    }
    if (request == MP_STREAM_CLOSE) { /* os.dupterm() does this to a stream that it gives up. */
        return 0;
    }
    unsigned ready = (uart_available(port) > 0 ? MP_STREAM_POLL_RD : 0) |
                     (uart_has_room_for(port, NO_LIMIT) ? MP_STREAM_POLL_WR : 0);
    return answer_poll(request, wanted, port->status->is_open ? ready : MP_STREAM_POLL_NVAL, error);
}

const mp_stream_p_t uart_stream_protocol = {stream_read, stream_write, stream_ioctl, false};
