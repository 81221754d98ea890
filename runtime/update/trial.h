/* Tells the updater how the program fares. In a system with no updater these do nothing. */
#pragma once

#include "lib/config.h"
#include "lib/update.h"

typedef struct {
    uint64_t version;
    bool on_trial;
} trial_standing_t;

/* Text, in the form in which it is sent. It starts as all zeros. */
typedef struct {
    uint64_t words[UPDATE_REASON_BYTES / sizeof(uint64_t)];
    size_t bytes;
} trial_reason_t;

bool trial_has_updater(void);

/* From then on, the updater learns on asking whether the program listens on a port. */
void trial_init(void);

trial_standing_t trial_standing(void);

/* Keeps the version that is on trial. */
trial_standing_t trial_confirm(void);

/* The updater is about to stop the app, and waits a little for trial_note_reset(). */
bool trial_is_closing(void);

update_verdict_t trial_roll_back(bool of_image);

/* Appends to a trial_reason_t. What does not fit is left off. */
void trial_add_to_reason(void *reason, const char *text, size_t bytes);

void trial_note_failure(const trial_reason_t *reason);
void trial_note_end(uint8_t status);
void trial_note_reset(bool by_watchdog);
