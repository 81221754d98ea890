#pragma once

#include "lib/config.h"

#define PD_NAME_BYTES 64

typedef struct {
    uintptr_t control_register; /* takes one byte of a report with each write */
    /* A child's id is also the channel by which it calls. */
    char child_names[PD_CHANNELS_MAX][PD_NAME_BYTES];
} supervisor_config_t;
