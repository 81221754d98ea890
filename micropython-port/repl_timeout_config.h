/* The part of an app's configuration that its key `repl_timeout` adds. */
#pragma once

#include <stdint.h>

#define REPL_TIMEOUT_PART "repl_timeout"

typedef struct {
    uint32_t seconds;
} repl_timeout_config_t;
