/* What the receiver's parts share: its settings, and the one place where it waits. */
#pragma once

#include "apps/update-receiver/config.h"
#include "runtime/app.h"

static inline const receiver_config_t *receiver_config(void)
{
    return app_part(RECEIVER_PART);
}

/*
 * Serves those who push updates and hand them over, or else sleeps until something happens or the
 * deadline comes. Returns whether the descriptor, which may be -1, is ready for these events.
 */
bool receiver_wait(int descriptor, short events, uint64_t deadline_ns);

/* What the receiver does for ever. In a system that polls, pull/ has one that replaces main.c's. */
_Noreturn void receiver_run(void);
