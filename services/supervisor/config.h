#pragma once

#include "lib/journal_config.h"
#include "lib/supervisor.h"

#define BACKLOG_BYTES_PER_CHILD 4096

typedef struct {
    uintptr_t control_register;  /* takes one byte of a report with each write */
    int32_t control_full_offset; /* from there to the register that says when it has no room */
    uint32_t control_full_mask;  /* 0 if it always has */
    region_t backlog;            /* for reports that wait for that room */
    uint32_t timer;              /* the child that drives it */
    uint8_t watcher;             /* 1 more than the child to signal at each failure; 0 for none */
    bool expects_boot_note;      /* from the driver of the board's watchdog */
    uint64_t followers;          /* a bit for each child to signal at each entry of the journal */
    serial_queue_t console;      /* with no ring if the host tool is attached */
    bool console_is_tagged;      /* Its virtualiser puts our name before each line. */
    uint64_t announcers; /* a bit for each child whose notices go to the console until it listens */
    uint32_t child_count;
    supervisor_child_t children[PD_CHANNELS_MAX]; /* An id is also the channel to that child. */
    journal_rings_t journals[PD_CHANNELS_MAX];    /* NULL for a child that has none */
} supervisor_config_t;
