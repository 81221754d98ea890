/* Updates that apps hand over, with lions.update.install(). */
#pragma once

#include <stdbool.h>
#include <stdint.h>

void handover_init(void);

/* Takes at most one message from each app. Returns whether it did anything. */
bool handover_serve(void);

/* When handover_serve() is next due, even if no app sends anything. */
uint64_t handover_due_ns(void);

bool handover_is_under_way(void);

/* Frees the updater for another conversation. An app that is handing over gets a last chance. */
void handover_make_way(void);

/* Whether an app has called lions.update.poll_now() since this was last asked. */
bool handover_take_poll_request(void);
