#pragma once

#include "runtime/journal_config.h"

#define KEEPER_PART "journal_keeper"
#define KEEPER_FOLDER "/journal"

typedef struct {
    uint32_t interval_s;
    region_t state;                /* It outlasts a restart. */
    volatile journal_mark_t *sent; /* the syslog client's; NULL if there is none */
} keeper_config_t;
