/*
 * The journal's files. Each PD has two for its failures and two for the rest: one that grows, and
 * the one before it. So none can take another's room, and littlefs keeps each whole at a power cut.
 */
#pragma once

#include "runtime/journal/reader.h"

/* Mounts the partition, and shares it out. False, with errno, if it cannot be used. */
bool files_open(void);

/* Fills the keeper's rings of one source. Returns the highest boot that it has met. */
uint32_t files_load(int source);

/* Takes the entries that the cursor has looked at. True once they would survive a power cut. */
bool files_save(int source, journal_cursor_t *cursor);

/* The number of the latest boot, and how far the syslog server has been told. */
void files_load_state(uint32_t *boot, journal_mark_t *sent);
bool files_save_state(uint32_t boot, journal_mark_t sent);
