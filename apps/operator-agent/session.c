#include "apps/operator-agent/session.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "apps/operator-agent/agent.h"
#include "lib/timer.h"
#include "runtime/identity.h"

session_t *session_new(const operator_t *who, const char *address)
{
    session_t *session = calloc(1, sizeof(*session));
    if (session != NULL) {
        session->who = who;
        session->address = address;
        session->heard_ns = timer_now_ns();
        hello_t hello = {.format = OPERATOR_FORMAT, .keeps_key = agent_memory->keeps_key};
        strncpy(hello.serial_number, identity_get()->serial_number, OPERATOR_NAME_BYTES - 1);
        frames_add(&session->out, FRAME_HELLO, &hello, sizeof(hello));
    }
    return session;
}

static void end_service(session_t *session)
{
    if (session->service != NULL && session->service->end != NULL) {
        session->service->end(session);
    }
    session->service = NULL;
}

bool session_refuse(session_t *session, refusal_reason_t reason, const char *text)
{
    refusal_t refusal = {.reason = reason};
    strncpy(refusal.text, text, sizeof(refusal.text) - 1);
    frames_add(&session->out, FRAME_REFUSAL, &refusal, sizeof(refusal));
    session->is_over = true;
    end_service(session);
    return false;
}

void list_name(char list[sizeof(((refusal_t *)0)->text)], const char *name)
{
    size_t used = strlen(list);
    snprintf(list + used, sizeof(((refusal_t *)0)->text) - used, used ? ", %s" : "%s", name);
}

static const service_t *service_for(frame_kind_t kind)
{
    switch (kind) {
    case FRAME_ASK_STATUS:
        return &status_service;
    case FRAME_ASK_LOGS:
        return &logs_service;
    case FRAME_ASK_SHELL:
        return &shell_service;
    default:
        return NULL;
    }
}

/* False if the frame must wait. */
static bool obey(session_t *session, const frame_t *frame)
{
    const service_t *asked = service_for(frame->kind);
    if (frame->kind == FRAME_PING) {
        if (frames_have_room(&session->out)) { /* If not, the operator has enough to hear. */
            frames_add(&session->out, FRAME_PONG, "", 0);
        }
    } else if (asked != NULL && session->service == NULL) {
        if (!frames_have_room(&session->out)) {
            return false;
        }
        session->service = asked->start(session, frame) ? asked : NULL;
    } else if (frame->kind == FRAME_INPUT && session->service != NULL && session->service->take) {
        return session->service->take(session, frame->payload, frame->bytes);
    } else {
        session_refuse(session, REFUSED_NOT_UNDERSTOOD, "");
    }
    return true;
}

static bool hear(session_t *session)
{
    frame_t frame;
    frame_outcome_t outcome = frames_peek(&session->in, &frame);
    if (outcome == FRAME_IS_TOO_LONG) {
        return session_refuse(session, REFUSED_NOT_UNDERSTOOD, "");
    }
    if (outcome == FRAME_IS_PARTIAL || !obey(session, &frame)) {
        return false;
    }
    frames_drop(&session->in, sizeof(frame_header_t) + frame.bytes);
    session->heard_ns = timer_now_ns();
    return true;
}

bool session_serve(session_t *session)
{
    bool has_moved = false;
    while (!session->is_over && hear(session)) {
        has_moved = true;
    }
    while (!session->is_over && session->service != NULL && frames_have_room(&session->out) &&
           session->service->tell(session)) {
        has_moved = true;
    }
    return has_moved;
}

void session_free(session_t *session)
{
    end_service(session);
    free(session);
}
