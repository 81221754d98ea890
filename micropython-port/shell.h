/* The app's end of `lionpy shell`: a second keyboard and screen. Without the grant it is idle. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/*
 * Returns whether the app has a shell. Call it before keyboard_init(), so that what is typed is
 * searched for Ctrl-C in the poll that brings it.
 */
bool shell_init(void);

/* Copies output to the operator. True if it is for nobody else, as a tool's raw REPL is. */
bool shell_show(const char *text, size_t bytes, bool is_text);

/* Whether the operator wants the REPL when the program ends. */
bool shell_wants_repl(void);

/* The interpreter has started afresh; the REPL has begun. */
void shell_note_start(void);
void shell_note_repl(void);

/* Whether an operator who stopped the program has left, so that it must be started again. */
bool shell_was_left(void);
