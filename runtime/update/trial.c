#include "runtime/update/trial.h"

#include <stdio.h>
#include <string.h>

#include "runtime/app.h"
#include "runtime/events.h"
#include "runtime/macros.h"
#include "runtime/net/socket.h"

static bool is_closing;

bool trial_has_updater(void)
{
    return app_config->updater != 0;
}

static trial_standing_t call_with(update_call_t call, uint64_t word)
{
    if (!trial_has_updater()) {
        return (trial_standing_t){0};
    }
    pd_call(app_config->updater, call, word);
    is_closing = microkit_mr_get(2) != 0;
    return (trial_standing_t){microkit_mr_get(0), microkit_mr_get(1) != 0};
}

static trial_standing_t call_updater(update_call_t call)
{
    return call_with(call, 0);
}

static void answer_signal(void)
{
    bool is_listening = false;
    for (net_socket_t *socket = NULL; (socket = net_socket_next(socket)) != NULL;) {
        is_listening |= socket->state == NET_LISTENING;
    }
    call_updater(is_listening ? UPDATE_LISTENING : UPDATE_ASK);
    if (is_closing) {
        events_note();
    }
}

void trial_init(void)
{
    static events_part_t part = {.signalled = answer_signal};
    if (trial_has_updater()) {
        part.channels = UINT64_C(1) << app_config->updater;
        events_register(&part);
    }
}

trial_standing_t trial_standing(void)
{
    return call_updater(UPDATE_ASK);
}

trial_standing_t trial_confirm(void)
{
    return call_updater(UPDATE_CONFIRM);
}

bool trial_is_closing(void)
{
    return is_closing;
}

update_verdict_t trial_roll_back(bool of_image)
{
    if (!trial_has_updater()) {
        return UPDATE_NOT_GRANTED;
    }
    pd_call(app_config->updater, UPDATE_ROLL_BACK, of_image);
    return microkit_mr_get(3);
}

void trial_add_to_reason(void *reason, const char *text, size_t bytes)
{
    trial_reason_t *self = reason;
    bytes = MIN(bytes, sizeof(self->words) - self->bytes);
    memcpy((char *)self->words + self->bytes, text, bytes);
    self->bytes += bytes;
}

/* An updater that is restarted meanwhile ends the trial anyway, so this asks only once. */
void trial_note_failure(const trial_reason_t *reason)
{
    if (!trial_has_updater()) {
        return;
    }
    for (size_t index = 0; index < ARRAY_SIZE(reason->words); index++) {
        microkit_mr_set(index, reason->words[index]);
    }
    microkit_ppcall(app_config->updater,
                    microkit_msginfo_new(UPDATE_FAILED, ARRAY_SIZE(reason->words)));
}

void trial_note_end(uint8_t status)
{
    if (status == 0) {
        call_updater(UPDATE_FINISHED);
        return;
    }
    trial_reason_t reason = {0};
    reason.bytes =
        snprintf((char *)reason.words, sizeof(reason.words), "it ended with status %u", status);
    trial_note_failure(&reason);
}

void trial_note_reset(bool by_watchdog)
{
    call_with(UPDATE_RESET, by_watchdog);
}
