/* An app's own entries in the journal. No call waits, and with no journal they do nothing. */
#pragma once

#include "runtime/journal_config.h"

/* NULL if the system has no journal, and before journal_init. */
extern const journal_config_t *journal_config;

/* At each start of the app. It completes the line that the app was printing when it ended. */
void journal_init(void);

/* Makes an entry of each line. One that is longer than JOURNAL_LINE_BYTES_MAX becomes several. */
void journal_print(const char *text, size_t bytes);

/* While it is muted, journal_print does nothing. */
void journal_mute(bool is_muted);

/* Makes an entry of what has been printed since the last newline, if anything has. */
void journal_end_line(void);

/* `kind` is an exception, an exit or a watchdog. The text is cut to JOURNAL_TEXT_BYTES_MAX. */
void journal_add_failure(journal_kind_t kind, const char *text, size_t bytes);

/* Wakes the apps that follow the journal. */
void journal_signal(void);
