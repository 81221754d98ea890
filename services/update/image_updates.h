/* Takes a whole image, resets the board into it, and there decides whether it stays. */
#pragma once

#include "services/update/app_updates.h"

#define LAST_WORDS_NS NS_PER_S /* for our answer, the console and the journal to get out */

static _Noreturn void reset_board(void)
{
    state->is_resetting = true;
    close_apps(config->apps, config->apps + config->caller_count);
    pause_for(LAST_WORDS_NS);
    *config->card.wants_reset = true;
    microkit_notify(config->card.reset);
    for (;;) {
        coroutine_yield(coroutine);
    }
}

/* What is hashed here tells a bad update from a bad card, which only shows when it is read back. */
static outcome_t receive_image(void)
{
    const update_header_t *header = &update->header;
    sha256_begin();
    for (size_t offset = 0; offset < header->bundle_bytes; offset += IMAGE_PIECE_BYTES) {
        size_t bytes = piece_bytes(header, offset);
        outcome_t outcome = receive(update->bundle, bytes);
        if (outcome != OUTCOME_FINE) {
            return outcome;
        }
        sha256_add(update->bundle, bytes);
        if (!image_write(offset, update->bundle, bytes)) {
            return OUTCOME_DISK_FAILED;
        }
    }
    uint8_t digest[DIGEST_BYTES];
    sha256_end(digest);
    return memcmp(digest, header->digest, DIGEST_BYTES) == 0 ? receive_end() : OUTCOME_ALTERED;
}

/* It returns only if it fails. */
static outcome_t install_image(void)
{
    if (!image_finish(&update->header, update->bundle)) {
        return OUTCOME_DISK_FAILED;
    }
    state->is_resetting = true; /* Our next life would take the trial for one that has failed. */
    if (!image_try(update->header.version)) {
        state->is_resetting = false;
        return OUTCOME_DISK_FAILED;
    }
    tell_user("image", update->header.version, "is stored, and the board restarts", NULL);
    answer.figure = 2 * config->timeout_s + config->settle_s;
    end_conversation(OUTCOME_RESTARTING);
    reset_board();
}

static void take_image_back(void)
{
    const char *reason = image_goes_back;
    image_goes_back = NULL;
    if (open_storage() == OUTCOME_FINE && has_earlier_image()) {
        state->is_resetting = true;
        if (image_go_back()) {
            tell_user("image", config->image_version, "is rolled back: ", reason);
            reset_board();
        }
        state->is_resetting = false;
    }
    tell_user("image", config->image_version, "cannot be rolled back", NULL);
}

/* Nothing is installed during the trial, so that the old image finds all as it left it. */
static void watch_board(void)
{
    static supervisor_status_t status;
    for (uint32_t child = 0; !trial.failed && look_at(child, &status); child++) {
        if (status.failures != 0) {
            fail_trial(status.child.name, "it faulted, or ended with a failure");
        }
    }
    if (peek_message() && take_header()) {
        end_conversation(OUTCOME_BUSY);
    }
}

static _Noreturn void give_image_up(void)
{
    char reason[UPDATE_REASON_BYTES];
    join(reason, sizeof(reason), (const char *[]){trial.culprit, ": ", trial.reason, NULL});
    tell_user("image", config->image_version, "is rolled back: ", reason);
    state->is_resetting = true;
    if (boot_is_trial()) { /* If we cannot write, the tries run out by themselves. */
        image_give_up(has_record ? reason : NULL);
    }
    reset_board();
}

/* It returns only if the image is kept. */
static void try_image(bool is_first_life)
{
    if (!has_record) {
        fail_trial("updater", "it cannot use its partition, which may be too small for these apps");
    } else if (!is_first_life) {
        fail_trial("updater", "it was restarted");
    }
    tell_user("image", config->image_version, "is on trial", NULL);
    for (uint32_t app = 0; app < config->app_count && !trial.failed; app++) {
        load(app, NULL);
        trial_start(app);
    }
    if (trial_passes(watch_board) && image_keep()) {
        trial_end();
        for (uint32_t app = 0; app < config->app_count; app++) {
            settle(app);
        }
        tell_user("image", config->image_version, "is healthy, and is kept", NULL);
        return;
    }
    fail_trial("updater", "it could not write to the card");
    give_image_up();
}
