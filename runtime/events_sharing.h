/* The event loop, for a program that runs on several coroutines and chooses among them itself. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/coroutine.h"

/* The coroutine that the loop resumes at a notification. */
coroutine_t *events_program(void);

/* Leaves the running coroutine for `next`, and returns when another switches back. */
void events_switch_to(coroutine_t *next);

/* Whether there has been an event since the last wait, or the last call of this. */
bool events_take(uint64_t now_ns);

/* Sleeps until a notification or the deadline, unless there has been an event, and then serves. */
void events_sleep(uint64_t now_ns, uint64_t deadline_ns);

/* As events_wait_aside with no deadline, for a caller who lets the rest of the program run. */
void events_wait_sharing(void);

/* Has events_wait_sharing call `wait`, or do its own waiting again if that is NULL. */
void events_share_waits(void (*wait)(void));
