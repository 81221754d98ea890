/*
 * Reads the journal: the app's own entries, or with `system = "observe"` those of every PD.
 * No call waits. A source is one PD, and sources are numbered from 0.
 */
#pragma once

#include "runtime/journal_config.h"

#define JOURNAL_EVERY_SOURCE (-1)
#define JOURNAL_RINGS (2 * JOURNAL_WRITERS)

typedef struct {
    const char *name; /* of its source */
    int source;
    journal_mark_t mark;
    uint64_t time_ns; /* since 1970 */
    journal_kind_t kind;
    bool is_failure;
    bool follows_gap; /* Entries of this source were overwritten before they could be read. */
    size_t bytes;
    char text[JOURNAL_TEXT_BYTES_MAX + 1]; /* any bytes, and then a zero */
} journal_entry_t;

/* It holds no pointer, so it may be copied. All zeros is the very start. */
typedef struct {
    journal_place_t places[PD_CHANNELS_MAX][JOURNAL_RINGS];
} journal_cursor_t;

typedef enum {
    JOURNAL_NO_NEWS,
    JOURNAL_MERE_OUTPUT,
    JOURNAL_URGENT_NEWS, /* a failure or a notice */
} journal_news_t;

/* 0 if the system has no journal. */
int journal_source_count(void);
const char *journal_source_name(int source);

/* -1 if the app may read no source of that name. */
int journal_find(const char *name);

const char *journal_kind_name(journal_kind_t kind);

/* False while earlier boots are being read from the disk, but for no more than half a minute. */
bool journal_is_ready(void);

journal_mark_t journal_now(void);

/* To the first entry after `mark`. With all zeros, or a mark in the future, to the oldest. */
void journal_seek(journal_cursor_t *cursor, journal_mark_t mark);

/* Lets the cursor go on to the entries that there are by now. */
void journal_look(journal_cursor_t *cursor);

/* What the cursor has looked at, and not yet taken. */
journal_news_t journal_news(int source, const journal_cursor_t *cursor);

/* The oldest entry of those that were there at the last look. False if none is left. */
bool journal_take(int source, journal_cursor_t *cursor, journal_entry_t *entry);

/* These take, and look again when they must. No source can hold up another's entries for long. */
bool journal_read_from(int source, journal_cursor_t *cursor, journal_entry_t *entry);
bool journal_read(journal_cursor_t *cursor, journal_entry_t *entry);

/* For a follower: whether all the apps that it serves have ended for good. */
bool journal_writers_have_ended(void);

/* False if there has been none. */
bool journal_last_failure(int source, journal_entry_t *entry);
