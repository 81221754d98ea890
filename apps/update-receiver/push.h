/* The port to which `lionpy deploy` sends updates. */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <stdint.h>

#define PUSH_PEERS_MAX 16                 /* One more takes the place of the oldest. */
#define PUSH_ENTRIES (PUSH_PEERS_MAX + 1) /* The listener's is the last. */

bool push_init(void);

/* Says what to poll for, and returns when push_serve() is next due even so. */
uint64_t push_watch(struct pollfd entries[PUSH_ENTRIES]);

/* Takes those entries once they have been polled. Returns whether it did anything. */
bool push_serve(const struct pollfd entries[PUSH_ENTRIES]);
