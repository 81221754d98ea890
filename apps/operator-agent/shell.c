/* `lionpy shell`: passes bytes between one operator and one app. It believes nothing of the app. */
#include <string.h>

#include "apps/operator-agent/agent.h"
#include "apps/operator-agent/session.h"
#include "lib/pd.h"
#include "runtime/macros.h"
#include "runtime/supervisor.h"

static struct {
    session_t *holder;
    shell_state_t state;
} shells[SHELLS_MAX];

static size_t number_of(const shell_config_t *shell)
{
    return shell - agent_config->shells;
}

static void set_state(const shell_config_t *shell, shell_state_t state)
{
    shells[number_of(shell)].state = state;
    shell->link.page->state = state;
    microkit_notify(shell->link.input.channel);
}

void shells_close_all(void)
{
    for (size_t index = 0; index < agent_config->shell_count; index++) {
        set_state(&agent_config->shells[index], SHELL_CLOSED);
    }
}

/* With no name, the only one. */
static const shell_config_t *find(const frame_t *name)
{
    for (size_t index = 0; index < agent_config->shell_count; index++) {
        const shell_config_t *shell = &agent_config->shells[index];
        bool is_named = strlen(shell->name) == name->bytes &&
                        memcmp(shell->name, name->payload, name->bytes) == 0;
        if (is_named || (name->bytes == 0 && agent_config->shell_count == 1)) {
            return shell;
        }
    }
    return NULL;
}

static bool refuse_name(session_t *session)
{
    refusal_t known = {0};
    for (size_t index = 0; index < agent_config->shell_count; index++) {
        list_name(known.text, agent_config->shells[index].name);
    }
    bool has_any = agent_config->shell_count > 0;
    return session_refuse(session, has_any ? REFUSED_NO_SUCH_APP : REFUSED_NOT_ALLOWED, known.text);
}

static void empty(const serial_queue_t *queue)
{
    queue->ring->head = queue->ring->tail;
}

/* The newcomer wins, or one whose link has just broken could not come back to the same prompt. */
static bool start(session_t *session, const frame_t *request)
{
    const shell_config_t *shell = find(request);
    if (shell == NULL) {
        return refuse_name(session);
    }
    session_t *earlier = shells[number_of(shell)].holder;
    shells[number_of(shell)].holder = session;
    session->shell = shell;
    if (earlier != NULL) {
        session_refuse(earlier, REFUSED_TAKEN_OVER, session->who->name);
    } else {
        empty(&shell->link.input);
        empty(&shell->link.output);
        shell->link.page->lost_bytes = 0;
        set_state(shell, SHELL_WATCHING);
    }
    agent_note("%s opened a shell on %s, from %s", session->who->name, shell->name,
               session->address);
    frames_add(&session->out, FRAME_OPENED, shell->name, strlen(shell->name));
    return true;
}

static bool tell(session_t *session)
{
    static uint8_t bytes[FRAME_PAYLOAD_BYTES_MAX];
    const shell_link_t *link = &session->shell->link;
    uint32_t unread_bytes = serial_length(&link->output);
    uint32_t count = MIN(unread_bytes, sizeof(bytes));
    if (count == 0) {
        lost_t lost = {atomic_exchange(&link->page->lost_bytes, 0)};
        if (lost.bytes > 0) {
            frames_add(&session->out, FRAME_LOST, &lost, sizeof(lost));
        }
        return lost.bytes > 0;
    }
    for (uint32_t index = 0; index < count; index++) {
        bytes[index] = serial_peek(&link->output, index);
    }
    if (serial_consume(&link->output, count)) {
        microkit_notify(link->output.channel);
    }
    frames_add(&session->out, FRAME_OUTPUT, bytes, count);
    return true;
}

/* An app that has ended has no REPL to give, until it runs again. */
static void revive(const session_t *session)
{
    supervisor_status_t status;
    if (supervisor_status(session->shell->child, &status) &&
        (status.state == CHILD_ENDED || status.state == CHILD_FAULTED)) {
        agent_note("%s starts %s again, by typing at it", session->who->name, session->shell->name);
        supervisor_restart(session->shell->child, 0, 0);
    }
}

static bool take(session_t *session, const uint8_t *input, size_t bytes)
{
    const shell_config_t *shell = session->shell;
    const serial_queue_t *queue = &shell->link.input;
    if (serial_room(queue) < bytes && serial_request_room(queue) < bytes) {
        return false;
    }
    for (uint32_t index = 0; index < bytes; index++) {
        serial_put(queue, index, input[index]);
    }
    serial_publish(queue, bytes);
    set_state(shell, SHELL_TYPING);
    revive(session);
    return true;
}

static void end(session_t *session)
{
    const shell_config_t *shell = session->shell;
    bool has_typed = shells[number_of(shell)].state == SHELL_TYPING;
    agent_note("%s left the shell on %s, having typed %s", session->who->name, shell->name,
               has_typed ? "at it" : "nothing");
    if (shells[number_of(shell)].holder == session) {
        shells[number_of(shell)].holder = NULL;
        set_state(shell, SHELL_CLOSED);
    }
}

const service_t shell_service = {.start = start, .tell = tell, .take = take, .end = end};
