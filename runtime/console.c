#include "runtime/console.h"

#include <string.h>

#include "lib/timer.h"
#include "runtime/events.h"
#include "runtime/journal.h"
#include "runtime/macros.h"

static const serial_queue_t *const rx = &app_config->console_rx;
static const serial_queue_t *const tx = &app_config->console_tx;

void console_wake_on_input(void)
{
    static events_part_t part = {.signalled = events_note};
    if (console_has_keyboard()) {
        part.channels = UINT64_C(1) << rx->channel;
        events_register(&part);
    }
}

size_t console_read(void *data, size_t bytes)
{
    uint32_t unread_bytes = console_unread_bytes();
    uint32_t count = MIN(unread_bytes, bytes);
    for (uint32_t index = 0; index < count; index++) {
        ((uint8_t *)data)[index] = serial_peek(rx, index);
    }
    if (count > 0 && serial_consume(rx, count)) {
        microkit_notify(rx->channel);
    }
    return count;
}

/* The virtualiser is told once for each write, or when the queue is full. */
static void queue_output(const char *text, size_t bytes)
{
    while (bytes > 0) {
        uint32_t room = serial_room(tx);
        uint32_t count = MIN(room, bytes);
        for (uint32_t index = 0; index < count; index++) {
            serial_put(tx, index, text[index]);
        }
        serial_publish(tx, count);
        text += count;
        bytes -= count;
        if (bytes > 0) {
            microkit_notify(tx->channel);
            if (serial_request_room(tx) == 0) {
                events_wait_aside(TIME_NEVER);
            }
        }
    }
}

void console_write(const void *data, size_t bytes)
{
    queue_output(data, bytes);
    microkit_notify(tx->channel);
}

void console_write_text(const char *text, size_t bytes)
{
    if (!tx->ring->raw) { /* A tool's traffic is no part of the app's story. */
        journal_print(text, bytes);
    }
    const char *end = text + bytes;
    const char *newline;
    while (app_config->crlf && text < end && (newline = memchr(text, '\n', end - text)) != NULL) {
        queue_output(text, newline - text);
        queue_output("\r\n", 2);
        text = newline + 1;
    }
    console_write(text, end - text);
}

void console_set_raw(bool is_raw)
{
    if (console_has_keyboard() && is_raw != tx->ring->raw) {
        rx->ring->raw = tx->ring->raw = is_raw;
    }
}

void console_drain(void)
{
    serial_request_flush(tx);
    while (serial_request_room(tx) < tx->capacity) {
        microkit_notify(tx->channel); /* It may be holding back the start of a line. */
        events_wait(TIME_NEVER);
    }
}
