/*
 * Checks updates, keeps them on its partitions, and decides which version of each thing runs.
 *
 * Maps:   each updated app's bundle, for writing; its partition's queues, and on a card those of
 *         the images' partition; channels to the receiver; its status, which others may read.
 * Trusts: whoever holds the private key. Not the receiver, an app, or what the disk holds.
 * State:  which version each app runs. After a restart, one that was on trial is rolled back.
 * Bounds: one update at a time, and a pause after each refusal.
 */
#include "services/update/offers.h"

/* An image that was deployed is taken to be on trial until the card says otherwise. */
static void publish_status(void)
{
    update_status_t *status = config->status;
    status->image_version = config->image_version;
    status->image_on_trial = config->image_version != 0;
    status->has_card = has_card();
    for (uint32_t app = 0; app < config->app_count; app++) {
        memcpy(status->apps[app].name, config->apps[app].name, UPDATE_NAME_BYTES);
    }
    status->app_count = config->app_count;
}

static void presume_trial(bool is_trial)
{
    config->status->image_on_trial = is_trial;
    trial_begin(0, is_trial ? config->caller_count : 0, false);
}

/* An image that cannot read the card at all gives up, since it may be why the card cannot be read.
 */
static void judge_image(bool is_first_life)
{
    bool knows_card = has_card() && open_card() == OUTCOME_FINE;
    bool has_fallen_back = knows_card && !images_are_tidy();
    bool is_trial = knows_card ? boot_is_trial() : config->status->image_on_trial;
    if (is_trial != config->status->image_on_trial) {
        presume_trial(is_trial);
    }
    if (is_first_life && (is_trial || has_fallen_back)) {
        pd_call(PD_SUPERVISOR_CHANNEL, SUPERVISOR_NOTE_BOOT, START_UPDATE);
    }
    open_storage();
    if (is_trial) {
        try_image(is_first_life);
        config->status->image_on_trial = false;
    } else if (has_fallen_back) {
        tell_user("image", config->image_version, "runs, and the other one is given up", NULL);
    }
}

static void start_apps(void)
{
    if (!has_record) {
        pd_notice("cannot use its partition, and takes no updates; `lionpy deploy` will say why");
    } else if (slots_were_dropped) {
        pd_notice("the image is new, so its own files run, and not the updates on the disk");
    }
    for (uint32_t app = 0; app < config->app_count; app++) {
        if (!state->apps[app].is_settled) {
            run_kept_version(app);
        }
    }
}

static void go_back(void)
{
    if (image_goes_back != NULL) {
        take_image_back();
    }
    for (uint32_t app = 0; app < config->app_count; app++) {
        if (app_goes_back[app] != NULL) {
            take_app_back(app);
        }
    }
}

static void run(void)
{
    if (state->is_resetting) {
        reset_board();
    }
    bool is_first_life = !state->has_run;
    if (is_first_life) {
        publish_status();
        state->has_run = true;
    }
    presume_trial(config->status->image_on_trial);
    for (uint32_t app = 0; app < config->app_count; app++) {
        if (!state->apps[app].is_settled) {
            hold(&config->apps[app]);
        }
    }
    judge_image(is_first_life);
    start_apps();
    if (state->conversation != 0) {
        end_conversation(OUTCOME_INTERRUPTED);
    }
    for (;;) {
        if (!await_message()) {
            go_back();
        } else if (take_header()) {
            serve_header();
        }
    }
}

static update_verdict_t request_rollback(uint32_t app, bool of_image)
{
    const char *reason = "lions.update.rollback() was called";
    if (!config->apps[app].may_roll_back) {
        return UPDATE_NOT_GRANTED;
    }
    if (boot_is_trial() || (is_on_trial(app) && !of_image && !config->status->image_on_trial)) {
        fail_trial(config->apps[app].name, reason);
        return UPDATE_GOES_BACK;
    }
    if (trial.end != 0) {
        return UPDATE_BUSY;
    }
    return want_earlier(of_image ? config->app_count : app, reason);
}

static void note_call(uint32_t app, uint64_t label)
{
    const updated_app_t *caller = &config->apps[app];
    running_t *running = &state->apps[app];
    bool starts_again = label == UPDATE_RESET || label == PD_ATTACH;
    if (label == UPDATE_RESET && microkit_mr_get(0) != 0) { /* unknown to the supervisor */
        note_crashes(caller->child, 1);
    }
    if (label == UPDATE_FAILED || starts_again) {
        running->has_failed = label == UPDATE_FAILED;
    }
    /* If another has started one that is held, its first act is to call us. */
    if (is_among(held, caller) || (starts_again && is_among(closing, caller))) {
        hold(caller);
    } else if (is_on_trial(app)) {
        trial_note_call(app, label);
    }
}

microkit_msginfo protected(microkit_channel channel, microkit_msginfo request)
{
    uint32_t app = 0;
    while (config->apps[app].channel != channel) { /* Nobody else may call. */
        app++;
    }
    uint64_t label = microkit_msginfo_get_label(request);
    update_verdict_t verdict = UPDATE_NOT_GRANTED;
    if (label == UPDATE_ROLL_BACK) {
        verdict = request_rollback(app, microkit_mr_get(0) != 0);
    } else {
        note_call(app, label);
    }
    /* One that has failed its trial is stopped before it hears from us. */
    if ((is_on_trial(app) && trial.failed) || verdict == UPDATE_GOES_BACK ||
        label == UPDATE_RESET) {
        coroutine_resume(coroutine);
    }
    microkit_mr_set(0, config->status->apps[app].version);
    microkit_mr_set(1, is_on_trial(app));
    microkit_mr_set(2, is_among(closing, &config->apps[app]));
    microkit_mr_set(3, verdict);
    return microkit_msginfo_new(0, 4);
}

/* At power-on each app's first act is to call us, and before we answer it has been stopped. */
void init(void)
{
    PD_REQUIRE(sizeof(state_t) <= config->state.bytes &&
               config->channels[0].message_bytes_max <= sizeof(message));
    state = (state_t *)config->state.start;
    update = (update_t *)config->staging.start;
    coroutine = coroutine_create(config->stack, run);
    coroutine_resume(coroutine);
}

void notified(microkit_channel channel)
{
    has_news_of_failures |= channel == PD_SUPERVISOR_CHANNEL;
    coroutine_resume(coroutine);
}
