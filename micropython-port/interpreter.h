/* The interpreter's life, from boot to exit. */
#pragma once

#include "runtime/app.h"

/* The numbers of machine.reset_cause(). */
typedef enum {
    APP_RESET_NONE = 0,
    APP_RESET_POWER = 1,
    APP_RESET_HARD = 2,
    APP_RESET_WATCHDOG = 3,
    APP_RESET_DEEP_SLEEP = 4,
    APP_RESET_SOFT = 5,
} app_reset_t;

app_reset_t app_reset_cause(void);

/* Starts the program again, past every `except` and `finally`. Call it only where one may raise. */
_Noreturn void app_reset(app_reset_t cause);

/* The same, but the program starts only at that time. Ctrl-C ends the wait, and the program. */
_Noreturn void app_sleep_deeply(uint64_t wake_ns);

/* Makes the SystemExit that follows start the program again. */
void app_request_soft_reset(void);
