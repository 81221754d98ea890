/*
 * An app's stream may be slow, so the app may hold the updater for as long as nobody else wants it.
 * We never wait for an app beyond the limits below, and believe nothing that it sends.
 */
#include "apps/update-receiver/handover.h"

#include <stdio.h>

#include "apps/update-receiver/outcomes.h"
#include "apps/update-receiver/receiver.h"
#include "apps/update-receiver/relay.h"
#include "lib/channel_queue.h"
#include "lib/timer.h"
#include "runtime/events.h"
#include "runtime/macros.h"

#define SILENCE_NS (120 * NS_PER_S)
#define LAST_CHANCE_NS (10 * NS_PER_S) /* when an update has been pushed or pulled */
#define TURN_NS (600 * NS_PER_S)       /* when another app is waiting */

_Static_assert(INSTALL_START_BYTES == sizeof(update_header_t), "a header comes in one message");

static struct {
    const install_link_t *app; /* NULL if none is handing over */
    uint64_t conversation, began_ns, heard_ns;
    update_header_t header;
} holder;

static install_request_t request;
static bool is_poll_requested;

void handover_init(void)
{
    const receiver_config_t *config = receiver_config();
    if (config->status->has_started) {
        config->status->restarted_ns = timer_now_ns();
        for (uint32_t app = 0; app < config->app_count; app++) {
            microkit_notify(config->apps[app].answers.signal);
        }
    }
    config->status->has_started = true;
}

static void let_go(const char *reason, const char *text)
{
    install_answer_t answer = {.conversation = holder.conversation,
                               .version = holder.header.version};
    snprintf(answer.reason, sizeof(answer.reason), "%s", reason);
    snprintf(answer.text, sizeof(answer.text), "%s", text);
    if (channel_is_ready(&holder.app->answers)) {
        channel_put(&holder.app->answers, &answer, sizeof(answer));
    }
    holder.app = NULL;
}

static void conclude(update_answer_t answer)
{
    char text[INSTALL_TEXT_BYTES];
    outcome_describe(&answer, text, sizeof(text));
    let_go(outcome_is_taken(answer.outcome) ? "" : outcome_name(answer.outcome), text);
}

static void cut_off(const char *text)
{
    relay_abandon();
    let_go(outcome_name(OUTCOME_INTERRUPTED), text);
}

static void start(const install_link_t *app, size_t bytes)
{
    holder.app = app;
    holder.conversation = request.conversation;
    memcpy(&holder.header, request.data, sizeof(holder.header));
    update_answer_t answer = relay_offer(&holder.header, MIN(bytes, sizeof(holder.header)));
    holder.began_ns = holder.heard_ns = timer_now_ns();
    if (answer.outcome != OUTCOME_FINE) {
        conclude(answer);
    }
}

static void go_on(size_t bytes)
{
    if (request.kind == INSTALL_ABANDON) {
        cut_off("");
    } else if (request.kind == INSTALL_END || relay_has_answer()) {
        conclude(relay_finish());
    } else {
        relay_more(request.data, bytes);
        holder.heard_ns = timer_now_ns();
    }
}

static bool serve_app(const install_link_t *app)
{
    if (!channel_is_ready(&app->requests)) {
        return false;
    }
    size_t bytes = channel_next_bytes(&app->requests);
    memcpy(&request, channel_slot(&app->requests)->data, bytes);
    bytes -= MIN(bytes, offsetof(install_request_t, data));
    bool starts = request.kind == INSTALL_START &&
                  request.conversation > receiver_config()->status->restarted_ns;
    if (starts && holder.app != NULL) {
        if (holder.app != app && timer_now_ns() - holder.began_ns < TURN_NS) {
            return false;
        }
        /* The message stays in its queue, so that an app cannot take two turns in a row. */
        bool is_own = holder.app == app;
        cut_off("failed: it was slow, and another app's update took its place");
        if (is_own) {
            return true;
        }
    }
    channel_advance(&app->requests);
    if (starts) {
        start(app, bytes);
    } else if (request.kind == INSTALL_POLL_NOW) {
        is_poll_requested = true;
    } else if (holder.app == app && holder.conversation == request.conversation) {
        go_on(bytes);
    }
    return true;
}

bool handover_serve(void)
{
    const receiver_config_t *config = receiver_config();
    bool has_served = false;
    for (uint32_t app = 0; app < config->app_count; app++) {
        has_served |= serve_app(&config->apps[app]);
    }
    if (timer_now_ns() >= handover_due_ns()) {
        cut_off("failed: its stream gave nothing for 2 minutes");
        has_served = true;
    }
    return has_served;
}

uint64_t handover_due_ns(void)
{
    return holder.app == NULL ? TIME_NEVER : holder.heard_ns + SILENCE_NS;
}

bool handover_is_under_way(void)
{
    return holder.app != NULL;
}

void handover_make_way(void)
{
    uint64_t deadline_ns = timer_now_ns() + LAST_CHANCE_NS;
    while (holder.app != NULL) {
        if (timer_now_ns() >= deadline_ns) {
            cut_off("failed: it was slow, and another update took its place");
        } else if (!serve_app(holder.app)) {
            events_wait_for_new(deadline_ns);
        }
    }
}

bool handover_take_poll_request(void)
{
    bool was_requested = is_poll_requested;
    is_poll_requested = false;
    return was_requested;
}
