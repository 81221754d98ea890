/* Stops and starts the apps, by way of the supervisor, and looks at its other children. */
#pragma once

#include <string.h>

#include "lib/supervisor.h"
#include "services/update/waiting.h"

#define LOOK_EVERY_NS (50 * NS_PER_MS)
#define LAST_CALLS_NS (10 * NS_PER_MS)
#define CLOSING_PATIENCE_NS (5 * NS_PER_S)

/* A bit for each child. */
static uint64_t held;    /* It must not run. */
static uint64_t closing; /* It has been asked to close its files, and is held once it has. */

static void ask_supervisor(pd_question_t question, const updated_app_t *app, uint64_t second,
                           uint64_t third)
{
    microkit_mr_set(0, app->child);
    microkit_mr_set(1, second);
    microkit_mr_set(2, third);
    microkit_msginfo request = microkit_msginfo_new(question, 3);
    PD_REQUIRE(microkit_msginfo_get_label(microkit_ppcall(PD_SUPERVISOR_CHANNEL, request)) == 0);
}

/* False past the last child. */
static bool look_at(uint32_t child, supervisor_status_t *status)
{
    if (microkit_msginfo_get_label(pd_call(PD_SUPERVISOR_CHANNEL, PD_ASK_STATUS, child)) != 0) {
        return false;
    }
    uint64_t words[sizeof(*status) / sizeof(uint64_t)];
    for (unsigned index = 0; index < sizeof(words) / sizeof(*words); index++) {
        words[index] = microkit_mr_get(index);
    }
    memcpy(status, words, sizeof(words));
    return true;
}

static bool is_running(const updated_app_t *app)
{
    supervisor_status_t status;
    return look_at(app->child, &status) && status.state == CHILD_RUNNING;
}

static bool is_among(uint64_t children, const updated_app_t *app)
{
    return (children >> app->child & 1) != 0;
}

static void hold(const updated_app_t *app)
{
    held |= 1ULL << app->child;
    closing &= ~(1ULL << app->child);
    ask_supervisor(PD_ASK_TRIAL, app, true, false);
}

static void release(const updated_app_t *app)
{
    held &= ~(1ULL << app->child);
    ask_supervisor(PD_ASK_RESTART, app, 0, 0);
}

/* Holds these apps, after those that wait for work have closed their files. */
static void close_apps(const updated_app_t *first, const updated_app_t *end)
{
    for (const updated_app_t *app = first; app < end; app++) {
        closing |= 1ULL << app->child;
        microkit_notify(app->channel);
    }
    uint64_t deadline_ns = timer_now_ns() + CLOSING_PATIENCE_NS;
    for (const updated_app_t *app = first; app < end; app++) {
        while (is_running(app) && timer_now_ns() < deadline_ns) {
            pause_for(LOOK_EVERY_NS);
        }
        hold(app);
    }
}

/* Code runs in place from a bundle, so that changes only while its app is stopped. */
static void replace_bundle(const updated_app_t *app, const uint8_t *bundle, size_t bytes)
{
    hold(app);
    /* Under the hosted kernel a call outlasts its caller, and would be taken for the next one's. */
    pause_for(LAST_CALLS_NS);
    memcpy(app->bundle.start, bundle, bytes);
    memset(app->bundle.start + bytes, 0, app->bundle.bytes - bytes);
}
