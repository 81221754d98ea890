/* An entry as messages of RFC 5424. */
#pragma once

#include "runtime/journal/reader.h"

#define MESSAGE_BYTES_MIN 512 /* which leaves room for text after any header */

/*
 * Writes a message with as much of the entry's text, from `*offset` on, as fits in `room` bytes.
 * Moves the offset past that, and returns the message's length.
 */
size_t message_from_entry(const journal_entry_t *entry, const char *hostname, size_t *offset,
                          char *message, size_t room);
