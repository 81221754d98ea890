/* The parts of `machine` that go by the clock. */
#pragma once

#include "py/obj.h"

extern const mp_obj_type_t machine_soft_timer_type, machine_watchdog_type;

/* Schedules due timers' callbacks, and resets the app if its watchdog is hungry. */
void machine_poll(void);
uint64_t machine_due_ns(void);

/* For a new interpreter. */
void machine_stop_timers(void);
