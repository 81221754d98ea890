/* What the supervisor knows of a child, and tells those who may observe it. */
#pragma once

#include "lib/config.h"

#define PD_NAME_BYTES 64
#define PD_PROGRAMS_MAX 4

typedef enum {
    RESTART_NEVER,
    RESTART_ON_FAILURE,
    RESTART_ALWAYS,
} restart_policy_t;

typedef enum {
    MAY_NOTHING,
    MAY_OBSERVE,
    MAY_CONTROL,
} supervisor_grant_t;

typedef struct {
    char name[PD_NAME_BYTES];
    uint64_t entries[PD_PROGRAMS_MAX + 1]; /* its first program's; from 1, those to choose from */
    restart_policy_t restart;
    supervisor_grant_t grant;
    uint8_t updater;              /* 1 more than the id of its updater; 0 for none */
    uint8_t reviver;              /* the same for the operator's agent, if it has a shell on it */
    uint8_t kind, priority, core; /* only to tell observers */
} supervisor_child_t;

typedef enum {
    CHILD_RUNNING,
    CHILD_RESTARTING,
    CHILD_ENDED,
    CHILD_FAULTED,
} child_state_t;

/* Why a child was last started. */
typedef enum {
    START_POWER_ON,
    START_BOARD_WATCHDOG,
    START_UPDATE,
    START_ENDED, /* in good order */
    START_FAILED,
    START_WATCHDOG,
    START_ORDERED,
} start_cause_t;

/* Labels of calls, beyond those of lib/pd.h. */
enum {
    SUPERVISOR_ASK_CAUSE = 64, /* the app has begun to run -> its start_cause_t */
    SUPERVISOR_NOTE_BOOT,      /* from a driver or a service: the start_cause_t of the board */
    SUPERVISOR_NOTE_FAILED,    /* the caller's own `has_failed` */
};

typedef struct {
    supervisor_child_t child;
    uint64_t cpu_us;
    uint64_t started_ns;
    uint32_t cause;    /* a start_cause_t */
    uint32_t failures; /* faults, panics, missed watchdogs, and exits with a status other than 0 */
    uint32_t restarts;
    uint8_t state;    /* a child_state_t */
    bool has_failed;  /* Its program has, and it lives on for its REPL. */
    uint16_t program; /* an index of `entries` */
} supervisor_status_t;
