/* What the files of machine.UART share. There is one object for each port. */
#pragma once

#include "modules/machine/bus_calls.h"
#include "runtime/uart.h"

/* How far the handler has been told. Each is a value that a count of `uart_status` has had. */
typedef struct {
    mp_obj_base_t base;
    uint32_t bytes, frames, bursts_sent, breaks;
    uint8_t trigger, flags;
    bool is_scheduled;
} uart_irq_t;

typedef struct {
    mp_obj_base_t base;
    const uart_port_t *port;
    uart_line_t line;
    uint32_t timeout_ms, timeout_char_ms;
    uart_irq_t irq;
} uart_object_t;

#define UART_IRQ_RX 1U
#define UART_IRQ_RXIDLE 2U
#define UART_IRQ_TXIDLE 4U
#define UART_IRQ_BREAK 8U

extern uart_object_t uart_objects[UART_PORTS_MAX];

/* Raises OSError(EBADF) after deinit(), which any wait may have let happen. */
uart_object_t *uart_if_open(mp_obj_t self);

/* Waits for the last stop bit. Returns false if the peer holds the port for too long. */
bool uart_drain(const uart_object_t *self);

extern const mp_stream_p_t uart_stream_protocol;
MP_DECLARE_CONST_FUN_OBJ_VAR_BETWEEN(uart_read_obj);
MP_DECLARE_CONST_FUN_OBJ_VAR_BETWEEN(uart_readinto_obj);
MP_DECLARE_CONST_FUN_OBJ_VAR_BETWEEN(uart_readline_obj);
MP_DECLARE_CONST_FUN_OBJ_KW(uart_readframe_obj);
MP_DECLARE_CONST_FUN_OBJ_VAR_BETWEEN(uart_write_obj);
MP_DECLARE_CONST_FUN_OBJ_1(uart_flush_obj);
MP_DECLARE_CONST_FUN_OBJ_1(uart_sendbreak_obj);
MP_DECLARE_CONST_FUN_OBJ_1(uart_areadframe_obj);
MP_DECLARE_CONST_FUN_OBJ_2(uart_awrite_obj);
MP_DECLARE_CONST_FUN_OBJ_1(uart_aflush_obj);
MP_DECLARE_CONST_FUN_OBJ_KW(uart_irq_obj);

/*
 * A write waits until it fits whole, so that another thread's, task's or callback's cannot land in
 * its middle. Half of the ring is the most to wait for, since the driver signals when that is free.
 */
static inline bool uart_has_room_for(const uart_port_t *port, size_t bytes)
{
    return uart_room(port) >= MIN(bytes, UART_RING_BYTES / 2);
}

/* These never wait. The first returns None if no frame is whole. */
mp_obj_t uart_take_frame(const uart_object_t *self);
size_t uart_put_buffer(const uart_object_t *self, mp_obj_t buffer, size_t start, size_t end);
