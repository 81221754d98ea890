/* The app's configuration, and its life from boot to exit. */
#pragma once

#include "lib/pd.h"
#include "micropython-port/config.h"

static const app_config_t *const app_config = PD_CONFIG;

/* The body of the Python coroutine. */
_Noreturn void app_run(void);
