/* The app's calls to the supervisor, which checks the app's grant itself. */
#pragma once

#include "lib/supervisor.h"

/* Has the supervisor restart this app after the delay, unless it calls again. 0 ends the watch. */
void supervisor_watch(uint64_t delay_ns);

/* Why the app was started. Until its first such call, a restart by its updater is not counted. */
start_cause_t supervisor_start_cause(void);

/* False if there is no such PD, or the app may not observe it. */
bool supervisor_status(uint64_t id, supervisor_status_t *status);

/* `program` is which of the PD's programs to start, or 0 for the same. Returns 0 or -EACCES. */
int supervisor_restart(uint64_t id, uint64_t delay_ns, uint64_t program);
