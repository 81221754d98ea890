/* What all parts of the agent share. */
#pragma once

#include "apps/operator-agent/config.h"
#include "runtime/tls/new_key.h"

typedef struct {
    uint64_t power_on; /* see log_place_t */
    bool has_key, keeps_key;
    char key[TLS_KEY_PEM_BYTES];
} agent_memory_t;

extern const operator_config_t *agent_config;
extern agent_memory_t *agent_memory;

/* A line for the journal, and for whoever runs the system. */
__attribute__((format(printf, 1, 2))) void agent_note(const char *format, ...);
