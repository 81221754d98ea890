/* A conversation with the updater. There is one at a time: see handover_make_way(). */
#pragma once

#include <stddef.h>

#include "services/update/messages.h"

void relay_init(void);

/* Whether the updater wants the update that has this header. It ends with this answer. */
update_answer_t relay_ask(const update_header_t *header);

/* `bytes` is how much of the header came. If the answer is OUTCOME_FINE, the rest must follow. */
update_answer_t relay_offer(const void *header, size_t bytes);

void relay_more(const void *data, size_t bytes);

/* It is readable once the updater has answered without waiting for the end. */
int relay_descriptor(void);
bool relay_has_answer(void);

/* Says that there is no more. relay_answer() then gives each answer, up to a final one. */
void relay_end(void);
update_answer_t relay_answer(void);

/* Both of those, for a caller who wants only the final answer. */
update_answer_t relay_finish(void);

/* Ends the conversation so that nothing is installed. */
void relay_abandon(void);

/* How many updates the updater has taken from us. Each may change what it wants. */
uint32_t relay_taken_count(void);
