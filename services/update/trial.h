/* Judges a new version, of one app or of the whole image, by what the apps do. */
#pragma once

#include <string.h>

#include "services/update/children.h"
#include "services/update/format.h"

typedef struct {
    bool has_started, confirmed;
    uint64_t up_ns, listening_ns; /* the first sign of health, and the latest; 0 for none */
} candidate_t;

static struct {
    uint32_t first, end; /* the apps that are on trial */
    uint64_t began_ns;
    bool may_finish; /* These files were accepted before, so a clean end counts as confirming. */
    bool failed;
    const char *culprit;
    char reason[UPDATE_REASON_BYTES + 1];
    candidate_t apps[CLIENTS_MAX];
} trial;

static bool is_on_trial(uint32_t app)
{
    return app >= trial.first && app < trial.end;
}

static void trial_begin(uint32_t first, uint32_t end, bool may_finish)
{
    memset(&trial, 0, sizeof(trial));
    trial.first = first;
    trial.end = end;
    trial.may_finish = may_finish;
}

/* On trial, an app that fails is restarted whatever its policy, and so calls us again. */
static void trial_start(uint32_t app)
{
    trial.apps[app] = (candidate_t){0};
    trial.began_ns = timer_now_ns();
    config->status->apps[app].on_trial = true;
    ask_supervisor(PD_ASK_TRIAL, &config->apps[app], false, true);
    release(&config->apps[app]);
}

static void trial_end(void)
{
    for (uint32_t app = trial.first; app < trial.end && app < config->app_count; app++) {
        config->status->apps[app].on_trial = false;
        ask_supervisor(PD_ASK_TRIAL, &config->apps[app], false, false);
    }
    trial.first = trial.end = 0;
}

static void fail_trial(const char *culprit, const char *reason)
{
    if (!trial.failed) {
        strncpy(trial.reason, reason, UPDATE_REASON_BYTES);
        trial.culprit = culprit;
        trial.failed = true;
    }
}

static void note_health(candidate_t *candidate, bool confirms)
{
    candidate->listening_ns = timer_now_ns();
    candidate->up_ns = candidate->up_ns != 0 ? candidate->up_ns : candidate->listening_ns;
    candidate->confirmed |= confirms;
}

/* An app can spoil or pass only a trial that it is on, and so one that the key's holder began. */
static void trial_note_call(uint32_t app, uint64_t label)
{
    candidate_t *candidate = &trial.apps[app];
    const char *name = config->apps[app].name;
    if (label == UPDATE_FAILED) {
        uint64_t words[UPDATE_REASON_BYTES / sizeof(uint64_t) + 1] = {0};
        for (unsigned index = 0; index < UPDATE_REASON_BYTES / sizeof(uint64_t); index++) {
            words[index] = microkit_mr_get(index);
        }
        fail_trial(name, (const char *)words);
    } else if (app >= config->app_count) {
        return; /* An app that is not updated has only not to fail. */
    } else if (label == PD_ATTACH) {
        if (candidate->has_started) {
            fail_trial(name, "it faulted, or was restarted");
        }
        candidate->has_started = true;
    } else if (label == UPDATE_CONFIRM || label == UPDATE_LISTENING) {
        note_health(candidate, label == UPDATE_CONFIRM);
    } else if (label == UPDATE_RESET) {
        fail_trial(name, "it was reset");
    } else if (label == UPDATE_FINISHED && (candidate->confirmed || trial.may_finish)) {
        note_health(candidate, true);
        candidate->has_started = false; /* Its policy may be to run again. */
    } else if (label == UPDATE_FINISHED) {
        fail_trial(name, "it ended, and had not called lions.update.confirm()");
    }
}

/* Whether it came up in time and has stayed up for long enough. */
static bool has_settled(uint32_t app)
{
    const candidate_t *candidate = &trial.apps[app];
    bool is_up = candidate->up_ns != 0;
    uint64_t now_ns = timer_now_ns();
    uint64_t settled_ns = candidate->up_ns + config->settle_s * NS_PER_S;
    if (is_up && (candidate->confirmed ? now_ns : candidate->listening_ns) >= settled_ns) {
        return true;
    }
    if (now_ns > (is_up ? settled_ns : trial.began_ns) + config->timeout_s * NS_PER_S) {
        fail_trial(config->apps[app].name,
                   is_up ? "it hung, or stopped listening"
                         : "within updates.timeout it neither waited with a TCP port open, nor "
                           "called lions.update.confirm()");
    }
    microkit_notify(config->apps[app].channel); /* Only one that is waiting for work can answer. */
    return false;
}

/* Waits for the verdict. `meanwhile` runs before each look, and may fail the trial. */
static bool trial_passes(void (*meanwhile)(void))
{
    for (;;) {
        meanwhile();
        bool have_settled = true;
        for (uint32_t app = trial.first; app < trial.end && app < config->app_count; app++) {
            have_settled &= !trial.failed && has_settled(app);
        }
        if (trial.failed || have_settled) {
            return !trial.failed;
        }
        wait_before(timer_now_ns() + LOOK_EVERY_NS);
    }
}
