/*
 * A serial port: a ring of bytes in each direction, and calls that set the line up.
 *
 * Each side writes only its own memory, and maps the other's read-only. An index counts bytes since
 * the board started, and wraps. The app notifies when it adds output, and when it takes input from
 * a port that is throttled. The driver notifies whenever there is news in `uart_status`, except
 * that of output it tells only when half of the ring has come free and when all has left.
 */
#pragma once

#include <stdatomic.h>

#include "lib/timer.h"
#include "lib/uart_config.h"

#define UART_INPUT_BYTES_MIN 32U
#define UART_IDLE_US_MIN 50U
#define UART_IDLE_US_MAX 10000000U

typedef enum {
    UART_OPEN,       /* with `uart_requests.line`. An open port keeps the bytes that it has. */
    UART_CLOSE,      /* PD_ATTACH does the same. */
    UART_SEND_BREAK, /* It goes ahead of any output that the driver has not yet started on. */
} uart_call_t;

/* Labels of replies. */
typedef enum {
    UART_DONE,
    UART_BAD_REQUEST = PD_BAD_REQUEST,
    UART_NO_SUCH_RATE,
    UART_NO_SUCH_BITS,
    UART_CANNOT_INVERT,
    UART_NO_HANDSHAKE, /* The port has no RTS and CTS lines. */
    UART_RTS_IS_TAKEN, /* by flow control and by RS-485 at once */
    UART_IS_SENDING,
} uart_reply_t;

typedef enum {
    UART_PARITY_NONE,
    UART_PARITY_EVEN,
    UART_PARITY_ODD,
} uart_parity_t;

#define UART_FLOW_CTS 1U
#define UART_FLOW_RTS 2U

#define UART_INVERT_TX 1U
#define UART_INVERT_RX 2U
#define UART_INVERT_DIRECTION 4U /* The direction line is low while sending. */

typedef struct {
    uint32_t baud;
    uint32_t input_bytes; /* that may wait to be read */
    uint32_t idle_us;     /* of silence that end a frame; 0 for that of Modbus RTU */
    uint8_t bits, parity, stop_bits, flow, invert;
    uint8_t rs485; /* The port's direction pin, or else RTS, is high while it sends. */
} uart_line_t;

typedef struct {
    _Atomic uint32_t overruns; /* Each is a byte dropped, or an overflow of the chip's FIFO. */
    _Atomic uint32_t framing, parity, breaks;
} uart_errors_t;

struct uart_requests {
    _Atomic uint32_t output_tail;
    _Atomic uint32_t input_head;
    uart_line_t line;
};

struct uart_status {
    _Atomic uint32_t output_head;
    _Atomic uint32_t input_tail;
    _Atomic uint32_t input_stored; /* ahead of the tail while `bytes_due` holds input back */
    _Atomic uint32_t last_frame_end, frames;
    _Atomic uint32_t bursts_sent, breaks_sent;
    uart_errors_t errors;
    /*
     * An emulator hands the chip a burst in pieces, with gaps that no real line has. So the tool
     * stores the burst's length here, when this is 0, and the driver counts it down. The app sees
     * none of the burst before its end. On a real board it is always 0.
     */
    _Atomic uint32_t bytes_due;
    uart_line_t line;
    _Atomic uint8_t is_open;
    _Atomic uint8_t is_sending;   /* until the last stop bit has left */
    _Atomic uint8_t is_receiving; /* from a frame's first byte until the line is idle */
    _Atomic uint8_t is_throttled;
};

struct uart_input {
    uint8_t bytes[UART_RING_BYTES];
    _Atomic uint8_t ends_frame[UART_RING_BYTES / 8]; /* a bit for each byte */
};

static inline uint64_t uart_character_ns(const uart_line_t *line)
{
    uint32_t bits = 1 + line->bits + (line->parity != UART_PARITY_NONE) + line->stop_bits;
    return bits * NS_PER_S / line->baud;
}
