/*
 * Linux writes files out by itself, and its programs count on that: many never sync their logs.
 * Here even a restart of the app would lose what it had not synced, so the delay is short.
 */
#include "posix/files/regular.h"

#include "lib/timer.h"
#include "runtime/events.h"
#include "runtime/fs/granted.h"

#define DELAY_NS NS_PER_S

static volume_t *changed[GRANTED_MOUNTS_MAX];
static uint64_t due_ns = TIME_NEVER;

/* The writer learns of a failure at its own next sync or close. */
static ssize_t run_sync(void *argument)
{
    volume_t *volume = argument;
    for (node_t *node = volume->nodes; node != NULL; node = node->next) {
        if (node->writers > 0 && node->open != NULL && node->unreported == 0) {
            node->unreported = volume->kind->sync(volume, node);
        }
    }
    return 0;
}

static void write_back_if_due(uint64_t now_ns)
{
    if (now_ns < due_ns) {
        return;
    }
    due_ns = TIME_NEVER;
    for (size_t index = 0; index < ARRAY_SIZE(changed); index++) {
        volume_t *volume = changed[index];
        changed[index] = NULL;
        if (volume != NULL) {
            worker_call_detached(volume->worker, run_sync, volume);
        }
    }
}

static uint64_t next_due_ns(uint64_t now_ns)
{
    (void)now_ns;
    return due_ns;
}

/* The volumes are about to be unmounted, which writes them out. */
static void stop(void)
{
    due_ns = TIME_NEVER;
}

static events_part_t part = {.poll = write_back_if_due, .due_ns = next_due_ns, .reset = stop};

/* Before any volume is mounted, so that it is also reset before they are. */
__attribute__((constructor)) static void join_event_loop(void)
{
    events_register(&part);
}

void write_back_soon(volume_t *volume)
{
    size_t index = 0;
    while (changed[index] != NULL && changed[index] != volume) {
        index++;
    }
    changed[index] = volume;
    if (due_ns == TIME_NEVER) {
        due_ns = timer_now_ns() + DELAY_NS;
    }
}
