/* The app's end of the serial console. */
#pragma once

#include "lib/serial_queue.h"
#include "runtime/app.h"

static inline bool console_has_keyboard(void)
{
    return app_config->console_rx.ring != NULL;
}

static inline uint32_t console_unread_bytes(void)
{
    return console_has_keyboard() ? serial_length(&app_config->console_rx) : 0;
}

/* Makes input an event, for a program that has no part of its own to poll for it. */
void console_wake_on_input(void);

/* Takes what has been typed, as far as it fits, and returns how much. It never waits. */
size_t console_read(void *data, size_t bytes);

/* Waits while the queue is full. */
void console_write(const void *data, size_t bytes);

/* The same, with each newline as the terminal needs it. Text goes into the journal too. */
void console_write_text(const char *text, size_t bytes);

/* Asks a shared console to pass bytes both ways untouched. It hears of that at the next write. */
void console_set_raw(bool is_raw);

/* Waits until all output has reached the UART. */
void console_drain(void);
