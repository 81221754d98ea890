/*
 * Linux writes files out by itself, and its programs count on that: many never sync their logs.
 * Here even a restart of the app would lose what it had not synced, so the delay is short.
 */
#include "posix/files/regular.h"

#include "lib/timer.h"
#include "runtime/events.h"
#include "runtime/fs/granted.h"

#define DELAY_NS NS_PER_S

/* Its job is not from the heap, since the event loop starts it and can neither wait nor fail. */
typedef struct {
    job_t job;
    volume_t *volume;
    bool is_needed;
} flush_t;

static flush_t flushes[GRANTED_MOUNTS_MAX];
static uint64_t due_ns = TIME_NEVER;

/* The writer learns of a failure at its own next sync or close. */
static ssize_t run_sync(job_t *job)
{
    volume_t *volume = ((flush_t *)job)->volume;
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
    for (size_t index = 0; index < ARRAY_SIZE(flushes); index++) {
        flush_t *flush = &flushes[index];
        if (flush->is_needed && flush->job.done) {
            flush->is_needed = false;
            worker_submit(flush->volume->worker, &flush->job);
        } else if (flush->is_needed) { /* The last is still under way. */
            due_ns = now_ns + DELAY_NS;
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
    flush_t *flush = flushes;
    while (flush->volume != NULL && flush->volume != volume) {
        flush++;
    }
    if (flush->volume == NULL) {
        *flush = (flush_t){{.run = run_sync, .done = true}, .volume = volume};
    }
    flush->is_needed = true;
    if (due_ns == TIME_NEVER) {
        due_ns = timer_now_ns() + DELAY_NS;
    }
}
