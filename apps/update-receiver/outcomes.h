/* The updater's final answers, for programs and for people. */
#pragma once

#include <stddef.h>

#include "services/update/format.h"

bool outcome_is_taken(outcome_t outcome);

/* Such as "other-key": the `reason` of lions.update.UpdateError. */
const char *outcome_name(outcome_t outcome);

/* Such as "web version 12". The header may be anyone's. */
void update_title(const update_header_t *header, char *text, size_t bytes);

/* Such as "refused: it is not signed". */
void outcome_describe(const update_answer_t *answer, char *text, size_t bytes);

/* Puts a question mark for each byte that is not printable ASCII. */
void make_printable(char *text);
