/* `lionpy status`: what the supervisor and the updater know of each protection domain. */
#include <string.h>

#include "apps/operator-agent/agent.h"
#include "apps/operator-agent/session.h"
#include "lib/timer.h"
#include "lib/update_status.h"
#include "runtime/macros.h"
#include "runtime/supervisor.h"

static const update_status_t *updates(void)
{
    static const update_status_t none;
    return agent_config->updates.start != NULL ? (const void *)agent_config->updates.start : &none;
}

/* The counter also has the boot loader's time, and under QEMU that of earlier boots. */
static uint64_t board_started_ns(void)
{
    uint64_t earliest_ns = timer_now_ns();
    supervisor_status_t status;
    for (uint32_t child = 0; supervisor_status(child, &status); child++) {
        earliest_ns = MIN(earliest_ns, status.started_ns);
    }
    return earliest_ns;
}

static bool start(session_t *session, const frame_t *request)
{
    (void)request;
    if (!agent_config->allows_status) {
        return session_refuse(session, REFUSED_NOT_ALLOWED, "");
    }
    uint64_t started_ns = board_started_ns();
    board_status_t board = {
        .uptime_ms = (timer_now_ns() - started_ns) / NS_PER_MS,
        .image_version = updates()->image_version,
        .is_on_trial = updates()->image_on_trial,
    };
    frames_add(&session->out, FRAME_BOARD, &board, sizeof(board));
    return true;
}

static void add_version(domain_status_t *domain)
{
    for (size_t index = 0; index < MIN(updates()->app_count, ARRAY_SIZE(updates()->apps));
         index++) {
        if (strncmp(updates()->apps[index].name, domain->name, sizeof(updates()->apps->name)) ==
            0) {
            domain->version = updates()->apps[index].version;
            domain->rejected_version = updates()->apps[index].rejected_version;
            domain->is_on_trial = updates()->apps[index].on_trial;
        }
    }
}

static bool tell(session_t *session)
{
    supervisor_status_t status;
    uint32_t child = session->next_child++;
    if (!supervisor_status(child, &status)) {
        frames_add(&session->out, FRAME_CAUGHT_UP, "", 0);
        session->is_over = true;
        return true;
    }
    bool is_running = status.state == CHILD_RUNNING;
    domain_status_t domain = {
        .uptime_ms = is_running ? (timer_now_ns() - status.started_ns) / NS_PER_MS : 0,
        .restarts = status.restarts,
        .state = status.state,
        .has_failed = is_running && status.has_failed,
        .is_app = agent_config->apps >> child & 1,
    };
    strncpy(domain.name, status.child.name, sizeof(domain.name) - 1);
    add_version(&domain);
    frames_add(&session->out, FRAME_DOMAIN, &domain, sizeof(domain));
    return true;
}

const service_t status_service = {.start = start, .tell = tell};
