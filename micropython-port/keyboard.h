/* What is typed ahead at the console, and Ctrl-C. MicroPython's own names are in py/mphal.h. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* From then on the event loop takes in input, and schedules KeyboardInterrupt at Ctrl-C. */
void keyboard_init(void);

/* True at the REPL's prompt, where Ctrl-C is a key like any other. */
bool keyboard_is_between_programs(void);

/* While a scheduled callback runs, Ctrl-C interrupts it even between programs. */
void keyboard_note_callback(bool is_running);

/* It changes with each byte that is typed, here or at another terminal. */
uint32_t keyboard_typed_count(void);

/* Waits for a byte of text: the LF of a CRLF is skipped. */
int keyboard_read_text(void);

/* For input from elsewhere than the console. Without room, all but Ctrl-C is lost. */
bool keyboard_has_room(void);
void keyboard_type(uint8_t byte);

/* As if the console had brought it. There must be room. */
void keyboard_queue(uint8_t byte);

/* Drops all that was typed ahead. */
void keyboard_forget(void);
