/* Gives each app the bundle that it is to run: a kept one, a new one, or the one before. */
#pragma once

#include "services/update/conversation.h"
#include "services/update/trial.h"

static update_t *update;

/* NULL stands for the image's own bundle. */
static void load(uint32_t app, const update_t *from)
{
    const updated_app_t *own = &config->apps[app];
    running_t *running = &state->apps[app];
    running->is_settled = false;
    replace_bundle(own, from ? from->bundle : own->first_bundle.start,
                   from ? from->header.bundle_bytes : own->first_bundle.bytes);
    config->status->apps[app].version = from ? from->header.version : 0;
    config->status->apps[app].on_trial = false;
    memcpy(running->digest, from ? from->header.digest : own->first_digest, DIGEST_BYTES);
}

static void settle(uint32_t app)
{
    forget_crashes(app);
    state->apps[app].is_settled = true;
}

/* The version on the disk, if it is genuine; failing that, the image's own. */
static void run_kept_version(uint32_t app)
{
    uint64_t version = has_record ? kept_version(app) : 0;
    bool is_whole = version != 0 && slots_fetch(app, update);
    if (version != 0) {
        tell_user(config->apps[app].name, version,
                  is_whole ? "runs, from the disk" : "is damaged, so the image's own files run",
                  NULL);
    }
    load(app, is_whole ? update : NULL);
    forget_crashes(app);
    release(&config->apps[app]);
    state->apps[app].is_settled = true;
}

static void do_nothing(void)
{
}

static outcome_t try_app(uint32_t app, bool is_same)
{
    const updated_app_t *own = &config->apps[app];
    uint64_t version = update->header.version;
    answer.figure = 2 * config->timeout_s + config->settle_s;
    send_answer(OUTCOME_TRYING);
    tell_user(own->name, version, "is on trial", NULL);
    load(app, update);
    trial_begin(app, app + 1, is_same);
    trial_start(app);
    bool is_healthy = trial_passes(do_nothing);
    bool is_kept = is_healthy && slots_keep(app, update);
    if (!is_kept) {
        hold(own);
    }
    trial_end();
    tell_user(own->name, version, is_kept ? "is healthy, and is kept" : "is rolled back", NULL);
    config->status->apps[app].rejected_version = is_kept ? 0 : version;
    if (is_kept) {
        settle(app);
        return OUTCOME_KEPT;
    }
    /* The kept version may have called rollback() while this one was being stored. */
    const char *goes_back = app_goes_back[app];
    open_storage();
    run_kept_version(app);
    app_goes_back[app] = goes_back;
    memcpy(answer.text, trial.reason, sizeof(answer.text));
    return is_healthy ? OUTCOME_DISK_FAILED : OUTCOME_ROLLED_BACK;
}

static outcome_t receive_app(void)
{
    outcome_t outcome = receive(update->bundle, update->header.bundle_bytes);
    if (outcome != OUTCOME_FINE || (outcome = receive_end()) != OUTCOME_FINE) {
        return outcome;
    }
    return bundle_is_genuine(update) ? OUTCOME_FINE : OUTCOME_ALTERED;
}

static outcome_t install_app(uint32_t app)
{
    const running_t *running = &state->apps[app];
    bool is_same = config->status->apps[app].version == kept_version(app) &&
                   memcmp(running->digest, update->header.digest, DIGEST_BYTES) == 0;
    if (is_same && !running->has_failed && is_running(&config->apps[app])) {
        use_up(config->apps[app].name, update->header.version);
        config->status->apps[app].rejected_version = 0;
        return record_commit() ? OUTCOME_UNCHANGED : OUTCOME_DISK_FAILED;
    }
    return slots_store(app, update) ? try_app(app, is_same) : OUTCOME_DISK_FAILED;
}

static void take_app_back(uint32_t app)
{
    const updated_app_t *own = &config->apps[app];
    uint64_t version = config->status->apps[app].version;
    state->apps[app].is_settled = false;
    /* What the record keeps may be an earlier one already, after a write that failed halfway. */
    if (open_storage() != OUTCOME_FINE || (kept_version(app) == version && !slots_go_back(app))) {
        tell_user(own->name, version, "cannot be rolled back: the disk has failed", NULL);
        settle(app);
        return;
    }
    tell_user(own->name, version, "is rolled back: ", app_goes_back[app]);
    config->status->apps[app].rejected_version = version;
    close_apps(own, own + 1);
    run_kept_version(app);
}
