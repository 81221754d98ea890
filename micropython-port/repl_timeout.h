/* Ends an app that has failed into its REPL, if it has the key `repl_timeout` and nobody types. */
#pragma once

#include <stdbool.h>

/* Announces the time, and starts it. */
void repl_timeout_start(void);

void repl_timeout_cancel(void);

/* Whether that is why the interpreter has ended. */
bool repl_timeout_has_passed(void);
