/* The serial console. MicroPython's own names for reading and writing it are in py/mphal.h. */
#pragma once

/* Takes in new input, and schedules KeyboardInterrupt if it holds the interrupt character. */
void console_poll(void);

/* Waits for a byte of text: the LF of a CRLF is skipped. */
int console_read_text(void);

/* Waits until all output has reached the UART. */
void console_drain(void);
