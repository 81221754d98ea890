/*
 * The app's serial ports. Only uart_flush waits. For the rest, call events_wait: input, the end of
 * a frame, room for output and the end of output are all events.
 */
#pragma once

#include "lib/uart.h"

#define UART_LINE_8N1(rate)                                                                        \
    ((uart_line_t){.baud = (rate), .input_bytes = 4096, .bits = 8, .stop_bits = 1})

/* NULL unless the app is granted that port. */
const uart_port_t *uart_find(unsigned number);

/* On an open port it changes the line at once, so flush first. A refusal changes nothing. */
uart_reply_t uart_open(const uart_port_t *port, const uart_line_t *line);

/* Drops what is unsent and unread. When the program ends, its ports are flushed and closed. */
void uart_close(const uart_port_t *port);

size_t uart_available(const uart_port_t *port);
size_t uart_room(const uart_port_t *port);

/* Each moves as much as it can now, and returns the count. */
size_t uart_read(const uart_port_t *port, void *to, size_t bytes);
size_t uart_write(const uart_port_t *port, const void *from, size_t bytes);

/* The bytes up to the first such one, with it; or 0 if none has come. */
size_t uart_bytes_until(const uart_port_t *port, uint8_t last);

/*
 * The unread bytes of the oldest frame; or 0 if the line has not been idle since they came. A frame
 * that fills the buffer ends there.
 */
size_t uart_frame_bytes(const uart_port_t *port);

/* Whether the last stop bit has left. */
bool uart_has_sent_all(const uart_port_t *port);

/* Holds the line low for two characters. It is refused until all output has left. */
uart_reply_t uart_send_break(const uart_port_t *port);

/* For a wait on output. Start with one that is all zeros. */
typedef struct {
    uint32_t head;
    uint64_t deadline_ns; /* when to ask again */
} uart_progress_t;

/* Whether no byte has left for `patience_ns`, beyond the time that the chip's FIFO may take. */
bool uart_is_stalled(const uart_port_t *port, uart_progress_t *progress, uint64_t patience_ns);

/* Waits for uart_has_sent_all. Returns 0, -ETIMEDOUT if the port stalls, or -EINTR. */
int uart_flush(const uart_port_t *port, uint64_t patience_ns);
