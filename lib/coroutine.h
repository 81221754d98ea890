/* Coroutines within one PD. Each architecture, and the hosted kernel, has its own switch. */
#pragma once

#include "lib/config.h"

typedef struct coroutine coroutine_t;

/* Lays a coroutine out at the top of `stack`. `entry` starts on the first resume; it never ends. */
coroutine_t *coroutine_create(region_t stack, void (*entry)(void));

/* Call it before the stack is put to another use. The coroutine must not be the running one. */
void coroutine_destroy(coroutine_t *coroutine);

/* Runs the coroutine until it yields. */
void coroutine_resume(coroutine_t *coroutine);

/* Goes back to whoever resumed `self`, which must be the running coroutine. */
void coroutine_yield(coroutine_t *self);
