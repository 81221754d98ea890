#pragma once

#include "runtime/journal_config.h"

#define SYSLOG_PART "journal_syslog"

typedef enum {
    SYSLOG_UDP,
    SYSLOG_TCP,
    SYSLOG_TLS,
} syslog_transport_t;

typedef struct {
    syslog_transport_t transport;
    char host[256];
    char port[8];
    region_t state;                /* It outlasts a restart. */
    volatile journal_mark_t *sent; /* for the keeper to save */
} syslog_config_t;
