#pragma once

#include "lib/config.h"

typedef struct {
    const volatile bool *is_wanted;
} reset_config_t;
