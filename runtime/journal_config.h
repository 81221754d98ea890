/* The part of an app's configuration that is named "journal". */
#pragma once

#include "lib/journal.h"
#include "lib/supervisor.h"

#define JOURNAL_PART "journal"
#define JOURNAL_LINE_BYTES_MAX 512

/* Each writes rings of its own, which the others cannot. */
typedef enum {
    JOURNAL_BY_KEEPER, /* what the disk holds of earlier boots */
    JOURNAL_BY_APP,
    JOURNAL_BY_SUPERVISOR,
    JOURNAL_WRITERS,
} journal_writer_t;

/* A moment in the life of a board. */
typedef struct {
    uint32_t boot; /* from 1; always 0 if the journal has no disk */
    uint64_t uptime_ns;
} journal_mark_t;

/* What the app has printed since its last newline. It outlasts the app's restart. */
typedef struct {
    uint64_t uptime_ns;
    uint32_t bytes;
    char text[JOURNAL_LINE_BYTES_MAX];
} journal_line_t;

/* The keeper's page. */
typedef struct {
    _Atomic uint32_t is_ready; /* once the rest is filled in, and the earlier boots are read */
    uint32_t boot;
    journal_mark_t sent; /* how far the syslog server had been told, as the disk has it */
} journal_disk_t;

typedef struct {
    char name[PD_NAME_BYTES];
    journal_rings_t rings[JOURNAL_WRITERS]; /* all NULL for a writer that this PD lacks */
} journal_source_t;

typedef struct {
    journal_line_t *line;
    journal_disk_t *disk;  /* NULL if the journal has none */
    uint64_t to_followers; /* a bit for each channel on which to signal a new entry */
    uint64_t from_writers; /* for a follower: a bit for each channel that brings such signals */
    uint64_t awaited;      /* for a follower: a bit for each app that it must outlive */
    uint32_t own;          /* the app's place among the sources */
    uint32_t source_count;
    journal_source_t sources[]; /* for an observer, every PD by its id; otherwise only the app */
} journal_config_t;
