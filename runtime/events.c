#include "runtime/events.h"

#include "lib/timer.h"
#include "runtime/attach.h"
#include "runtime/events_sharing.h"
#include "runtime/macros.h"

static coroutine_t *program;
static coroutine_t *successor; /* which `program` has yielded to, and not in order to sleep */
static void (*shared_wait)(void);
static events_part_t *parts;
static uint64_t watched_channels; /* of all parts */
static bool happened;
static uint64_t wake_by_ns = TIME_NEVER;
static uint64_t timer_due_ns;

void events_register(events_part_t *part)
{
    events_part_t **link = &parts;
    while (*link != NULL && *link != part) {
        link = &(*link)->next;
    }
    *link = part;
    watched_channels |= part->channels;
}

void events_note(void)
{
    happened = true;
}

void events_wake_by(uint64_t deadline_ns)
{
    wake_by_ns = MIN(wake_by_ns, deadline_ns);
}

void events_serve(void)
{
    uint64_t now_ns = timer_now_ns();
    for (const events_part_t *part = parts; part != NULL; part = part->next) {
        if (part->poll != NULL) {
            part->poll(now_ns);
        }
    }
}

/* A timeout that comes too soon costs one spare wake-up, and moving it would cost a call. */
static void set_timer(uint64_t now_ns, uint64_t deadline_ns)
{
    if (deadline_ns != TIME_NEVER && (deadline_ns < timer_due_ns || timer_due_ns <= now_ns)) {
        timer_set_timeout(app_config->timer, deadline_ns - now_ns);
        timer_due_ns = deadline_ns;
    }
}

static void sleep_unless_due(uint64_t now_ns, uint64_t deadline_ns)
{
    for (const events_part_t *part = parts; part != NULL; part = part->next) {
        if (part->due_ns != NULL) {
            uint64_t due_ns = part->due_ns(now_ns);
            deadline_ns = MIN(deadline_ns, due_ns);
        }
    }
    if (deadline_ns <= now_ns || happened) {
        return;
    }
    set_timer(now_ns, deadline_ns);
    for (const events_part_t *part = parts; part != NULL; part = part->next) {
        if (part->fall_asleep != NULL) {
            part->fall_asleep();
        }
    }
    coroutine_yield(program);
}

static void sleep_until_event(uint64_t deadline_ns)
{
    deadline_ns = MIN(deadline_ns, wake_by_ns);
    for (uint64_t now_ns; !happened && (now_ns = timer_now_ns()) < deadline_ns;) {
        sleep_unless_due(now_ns, deadline_ns);
        events_serve();
    }
    happened = false;
    wake_by_ns = TIME_NEVER;
}

void events_wait(uint64_t deadline_ns)
{
    events_serve();
    sleep_until_event(deadline_ns);
}

void events_wait_aside(uint64_t deadline_ns)
{
    happened = false;
    events_wait(deadline_ns);
    happened = true;
}

void events_wait_for_new(uint64_t deadline_ns)
{
    happened = false;
    sleep_until_event(deadline_ns);
}

bool events_is_interrupted(void)
{
    for (const events_part_t *part = parts; part != NULL; part = part->next) {
        if (part->interrupts != NULL && part->interrupts()) {
            return true;
        }
    }
    return false;
}

void events_reset(void)
{
    for (const events_part_t *part = parts; part != NULL; part = part->next) {
        if (part->reset != NULL) {
            part->reset();
        }
    }
}

coroutine_t *events_program(void)
{
    return program;
}

void events_switch_to(coroutine_t *next)
{
    successor = next;
    coroutine_yield(program);
}

bool events_take(uint64_t now_ns)
{
    if (!happened && now_ns < wake_by_ns) {
        return false;
    }
    happened = false;
    wake_by_ns = TIME_NEVER;
    return true;
}

void events_sleep(uint64_t now_ns, uint64_t deadline_ns)
{
    sleep_unless_due(now_ns, MIN(deadline_ns, wake_by_ns));
    events_serve();
}

void events_wait_sharing(void)
{
    if (shared_wait != NULL) {
        shared_wait();
    } else {
        events_wait_aside(TIME_NEVER);
    }
}

void events_share_waits(void (*wait)(void))
{
    shared_wait = wait;
}

static void run_until_asleep(void)
{
    coroutine_resume(program);
    while (successor != NULL) {
        program = successor;
        successor = NULL;
        coroutine_resume(program);
    }
}

void init(void)
{
    app_attach();
    program = coroutine_create(app_config->stack, app_run);
    run_until_asleep();
}

void notified(microkit_channel channel)
{
    if (watched_channels >> channel & 1) {
        for (const events_part_t *part = parts; part != NULL; part = part->next) {
            if (part->channels >> channel & 1) {
                part->signalled();
            }
        }
    }
    if (app_config->waking_channels >> channel & 1) {
        events_note();
    }
    run_until_asleep();
}
