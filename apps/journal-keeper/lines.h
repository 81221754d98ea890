/* An entry as one line of a file. docs/reference/formats.md gives the form. */
#pragma once

#include "runtime/journal/reader.h"

#define LINE_BYTES_MAX (96 + 4 * JOURNAL_TEXT_BYTES_MAX)

/* Returns its length, with the newline. */
size_t line_from_entry(const journal_entry_t *entry, char line[LINE_BYTES_MAX]);

/* `line` ends with a zero. False if it is damaged, or lacks its newline. */
bool line_to_record(const char *line, journal_record_t *record, char text[JOURNAL_TEXT_BYTES_MAX]);
