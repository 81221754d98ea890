#include "runtime/uart.h"

#include <errno.h>
#include <string.h>

#include "runtime/app.h"
#include "runtime/events.h"
#include "runtime/macros.h"

#define FIFO_CHARACTERS_MAX 64
#define LAST_WORDS_PATIENCE_NS (2 * NS_PER_S)

/* The driver is not held by anything, so only its restart or a busy host can make this run out. */
#define PATIENCE_WITHOUT_CTS_NS (10 * NS_PER_S)

const uart_port_t *uart_find(unsigned number)
{
    const uart_client_config_t *granted = app_part("uart");
    for (size_t index = 0; granted != NULL && index < granted->port_count; index++) {
        if (granted->ports[index].number == number) {
            return &granted->ports[index];
        }
    }
    return NULL;
}

static uart_reply_t ask(const uart_port_t *port, uart_call_t call)
{
    return microkit_msginfo_get_label(pd_call(port->channel, call, 0));
}

static void close_all(void)
{
    const uart_client_config_t *granted = app_part("uart");
    for (const uart_port_t *port = granted->ports; port < granted->ports + granted->port_count;
         port++) {
        if (port->status->is_open) {
            uart_flush(port, LAST_WORDS_PATIENCE_NS);
            uart_close(port);
        }
    }
}

static void empty_rings(const uart_port_t *port)
{
    port->requests->input_head = port->status->input_tail;
    port->requests->output_tail = port->status->output_head;
}

uart_reply_t uart_open(const uart_port_t *port, const uart_line_t *line)
{
    static events_part_t part = {.reset = close_all};
    events_register(&part);
    if (!port->status->is_open) {
        empty_rings(port);
    }
    port->requests->line = *line;
    return ask(port, UART_OPEN);
}

void uart_close(const uart_port_t *port)
{
    ask(port, UART_CLOSE);
    empty_rings(port);
    events_note(); /* Another task may be waiting on it. */
}

size_t uart_available(const uart_port_t *port)
{
    uint32_t length = port->status->input_tail - port->requests->input_head;
    return port->status->is_open ? length : 0;
}

size_t uart_room(const uart_port_t *port)
{
    uint32_t length = port->requests->output_tail - port->status->output_head;
    return port->status->is_open ? UART_RING_BYTES - length : 0;
}

size_t uart_read(const uart_port_t *port, void *to, size_t bytes)
{
    size_t available = uart_available(port), count = MIN(bytes, available);
    if (count > 0) {
        size_t start = port->requests->input_head % UART_RING_BYTES;
        size_t first = MIN(count, UART_RING_BYTES - start);
        memcpy(to, port->input->bytes + start, first);
        memcpy((uint8_t *)to + first, port->input->bytes, count - first);
        port->requests->input_head += count;
        if (port->status->is_throttled) {
            microkit_notify(port->channel);
        }
    }
    return count;
}

size_t uart_write(const uart_port_t *port, const void *from, size_t bytes)
{
    size_t room = uart_room(port), count = MIN(bytes, room);
    if (count > 0) {
        size_t start = port->requests->output_tail % UART_RING_BYTES;
        size_t first = MIN(count, UART_RING_BYTES - start);
        memcpy(port->output + start, from, first);
        memcpy(port->output, (const uint8_t *)from + first, count - first);
        port->requests->output_tail += count;
        microkit_notify(port->channel);
    }
    return count;
}

size_t uart_bytes_until(const uart_port_t *port, uint8_t last)
{
    uint32_t head = port->requests->input_head;
    for (size_t count = 0, available = uart_available(port); count < available;) {
        if (port->input->bytes[(head + count++) % UART_RING_BYTES] == last) {
            return count;
        }
    }
    return 0;
}

size_t uart_frame_bytes(const uart_port_t *port)
{
    uint32_t head = port->requests->input_head, in_frames = port->status->last_frame_end - head;
    size_t available = uart_available(port);
    for (size_t count = 0; in_frames <= available && count < in_frames;) {
        size_t place = (head + count++) % UART_RING_BYTES;
        if (port->input->ends_frame[place / 8] >> place % 8 & 1) {
            return count;
        }
    }
    return available >= port->status->line.input_bytes ? available : 0;
}

bool uart_has_sent_all(const uart_port_t *port)
{
    return port->requests->output_tail == port->status->output_head && !port->status->is_sending;
}

uart_reply_t uart_send_break(const uart_port_t *port)
{
    return uart_has_sent_all(port) ? ask(port, UART_SEND_BREAK) : UART_IS_SENDING;
}

bool uart_is_stalled(const uart_port_t *port, uart_progress_t *progress, uint64_t patience_ns)
{
    const uart_line_t *line = &port->status->line;
    uint64_t now_ns = timer_now_ns();
    uint32_t head = port->status->output_head;
    if (!port->status->is_open) {
        return true;
    }
    if (progress->deadline_ns == 0 || head != progress->head) {
        if (!(line->flow & UART_FLOW_CTS)) {
            patience_ns = MAX(patience_ns, PATIENCE_WITHOUT_CTS_NS);
        }
        uint64_t fifo_ns = FIFO_CHARACTERS_MAX * uart_character_ns(line);
        *progress = (uart_progress_t){head, timer_add_ns(now_ns + fifo_ns, patience_ns)};
    }
    return now_ns >= progress->deadline_ns;
}

int uart_flush(const uart_port_t *port, uint64_t patience_ns)
{
    for (uart_progress_t progress = {0}; !uart_has_sent_all(port);) {
        if (uart_is_stalled(port, &progress, patience_ns)) {
            return -ETIMEDOUT;
        }
        events_wait(progress.deadline_ns);
        if (events_is_interrupted()) {
            return -EINTR;
        }
    }
    return 0;
}
