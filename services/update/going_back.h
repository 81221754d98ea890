/* Decides when a version that was kept is to be given up: on request, or after repeated crashes. */
#pragma once

#include "services/update/children.h"
#include "services/update/disk.h"
#include "services/update/state.h"
#include "services/update/storage.h"

/* Why each is to go back; NULL if it is not. */
static const char *app_goes_back[CLIENTS_MAX];
static const char *image_goes_back;
static bool has_news_of_failures = true;

/* An app that runs the image's own files, and any other domain, has only the image to give up. */
static update_verdict_t want_earlier(uint32_t app, const char *reason)
{
    if (app < config->app_count && config->status->apps[app].version != 0) {
        app_goes_back[app] = reason;
    } else if (has_earlier_image()) {
        image_goes_back = reason;
    } else {
        return UPDATE_NOTHING_EARLIER;
    }
    return UPDATE_GOES_BACK;
}

static uint32_t app_of(uint32_t child)
{
    uint32_t app = 0;
    while (app < config->app_count && config->apps[app].child != child) {
        app++;
    }
    return app;
}

static void note_crashes(uint32_t child, uint32_t count)
{
    crashes_t *crashes = &state->crashes[child];
    uint64_t now_ns = timer_now_ns();
    bool is_soon = now_ns - crashes->last_ns <= config->crash_window_s * NS_PER_S;
    crashes->in_a_row = (is_soon ? crashes->in_a_row : 0) + count;
    crashes->last_ns = now_ns;
    has_news_of_failures = true;
}

/* A version answers only for its own crashes, and only for those since it was kept. */
static void forget_crashes(uint32_t app)
{
    supervisor_status_t status;
    PD_REQUIRE(look_at(config->apps[app].child, &status));
    state->crashes[config->apps[app].child] = (crashes_t){.seen = status.failures};
    app_goes_back[app] = NULL;
}

static void look_for_crashes(void)
{
    supervisor_status_t status;
    for (uint32_t child = 0; look_at(child, &status); child++) {
        crashes_t *crashes = &state->crashes[child];
        if (status.failures != crashes->seen) {
            note_crashes(child, status.failures - crashes->seen);
            crashes->seen = status.failures;
        }
        /* Whoever can crash one of these from the network could otherwise bring back old bugs. */
        if (crashes->in_a_row >= config->crash_limit && (config->exposed >> child & 1) == 0) {
            crashes->in_a_row = 0;
            want_earlier(app_of(child), "it crashed repeatedly");
        }
    }
    has_news_of_failures = false;
}

static bool must_go_back(void)
{
    if (config->crash_limit != 0 && has_news_of_failures) {
        look_for_crashes();
    }
    bool must = image_goes_back != NULL;
    for (uint32_t app = 0; app < config->app_count; app++) {
        must |= app_goes_back[app] != NULL;
    }
    return must;
}
