#pragma once

#include "lib/config.h"

/* Failures have a ring of their own, so that no amount of output can push one out. */
typedef struct {
    region_t output, failures;
} journal_rings_t;
