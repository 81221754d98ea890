/* What the timers that signal and those that are read have in common. */
#pragma once

#include "posix/clocks.h"

typedef struct {
    clockid_t clock;
    uint64_t due_ns; /* 0 while it is stopped */
    uint64_t interval_ns;
} countdown_t;

/* As timer_settime. `old` may be NULL. */
int countdown_set(countdown_t *countdown, int flags, const struct itimerspec *wanted,
                  struct itimerspec *old);

struct itimerspec countdown_get(const countdown_t *countdown);

/* How often it has run out since the last call. */
uint64_t countdown_take(countdown_t *countdown, uint64_t now_ns);

static inline uint64_t countdown_due_ns(const countdown_t *countdown)
{
    return countdown->due_ns != 0 ? countdown->due_ns : TIME_NEVER;
}
