/* What outlasts a restart of the updater, beside its status; and its lines for the user. */
#pragma once

#include <string.h>

#include "services/update/crypto/crypto.h"
#include "services/update/waiting.h"

typedef struct {
    volatile bool is_settled; /* It runs what it should, and a restart of ours leaves it alone. */
    bool has_failed;          /* Its program has, though the PD may live on for its REPL. */
    uint8_t digest[DIGEST_BYTES];
} running_t;

typedef struct {
    uint64_t last_ns;
    uint32_t seen;     /* of the failures that the supervisor has counted */
    uint32_t in_a_row; /* each within the window of the one before */
} crashes_t;

typedef struct {
    volatile uint64_t conversation; /* that is owed an answer; 0 for none */
    volatile bool has_run, is_resetting;
    running_t apps[CLIENTS_MAX];
    crashes_t crashes[PD_CHANNELS_MAX];
} state_t;

static state_t *state;

/* Joins texts, up to a NULL, as far as they fit with a zero after them. */
static void join(char *line, size_t room, const char *const *parts)
{
    for (line[0] = '\0'; *parts != NULL; parts++) {
        strncat(line, *parts, room - 1 - strlen(line));
    }
}

/* Such as "web: version 12 is on trial". */
static void tell_user(const char *name, uint64_t version, const char *news, const char *reason)
{
    char digits[21] = {0};
    char *first = &digits[sizeof(digits) - 1];
    do {
        *--first = (char)('0' + version % 10);
    } while ((version /= 10) != 0);
    char line[8 * PD_REPORT_WORDS_MAX];
    join(line, sizeof(line), (const char *[]){name, ": version ", first, " ", news, reason, NULL});
    pd_notice(line);
}
