/* The updater is one straight line of code on a coroutine, which any signal resumes. */
#pragma once

#include "lib/coroutine.h"
#include "lib/timer.h"
#include "services/update/config.h"

static const updater_config_t *const config = PD_CONFIG;
static coroutine_t *coroutine;

/* Returns after any signal; or, as false, at once if the deadline has passed. */
static bool wait_before(uint64_t deadline_ns)
{
    uint64_t now_ns = timer_now_ns();
    if (now_ns >= deadline_ns) {
        return false;
    }
    timer_set_timeout(config->timer, deadline_ns - now_ns);
    coroutine_yield(coroutine);
    return true;
}

static void pause_for(uint64_t delay_ns)
{
    for (uint64_t deadline_ns = timer_now_ns() + delay_ns; wait_before(deadline_ns);) {
    }
}
