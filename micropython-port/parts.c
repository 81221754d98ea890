#include "micropython-port/parts.h"

#include "py/runtime.h"

#include "lib/timer.h"
#include "micropython-port/iteration.h"
#include "micropython-port/looks.h"
#include "micropython-port/threads.h"
#include "runtime/events.h"

/* Some tens of microseconds of bytecode, against a look that costs about a hundred instructions. */
#define JUMPS_BETWEEN_LOOKS 1000

int jumps_until_look;

static python_part_t *parts;

void python_register(python_part_t *part)
{
    for (const python_part_t *known = parts; known != NULL; known = known->next) {
        if (known == part) {
            return;
        }
    }
    part->next = parts;
    parts = part;
}

void python_start_parts(void)
{
    for (const python_part_t *part = parts; part != NULL; part = part->next) {
        if (part->start != NULL) {
            part->start();
        }
    }
}

void python_stop_parts(void)
{
    for (const python_part_t *part = parts; part != NULL; part = part->next) {
        if (part->stop != NULL) {
            part->stop();
        }
    }
}

static void poll_parts(void)
{
    jumps_until_look = threads_exist ? THREAD_JUMPS_BETWEEN_LOOKS : JUMPS_BETWEEN_LOOKS;
    for (const python_part_t *part = parts; part != NULL; part = part->next) {
        if (part->poll != NULL) {
            part->poll();
        }
    }
}

/* The VM overlooks a pending exception while the scheduler is locked, as it is in a callback. */
void look_at_jump(void)
{
    events_serve();
    poll_parts();
    if (threads_exist) {
        threads_take_turns();
    }
    mp_handle_pending(true);
}

/*
 * The frame is half left, and an exception would skip the rest. So one waits for the next jump, as
 * the end of a thread's turn does. Until that jump, every return comes here.
 */
void look_at_return(void)
{
    static unsigned returns;
    if (!threads_exist || ++returns % THREAD_JUMPS_BETWEEN_LOOKS == 0) {
        events_serve();
        poll_parts();
    }
    if (threads_exist || MP_STATE_THREAD(mp_pending_exception) != MP_OBJ_NULL) {
        jumps_until_look = 0;
    }
}

void wait_as(wait_kind_t kind, uint64_t deadline_ns)
{
    bool is_main = !threads_exist || thread_is_main();
    for (const python_part_t *part = parts; part != NULL; part = part->next) {
        if (part->due_ns != NULL && (is_main || part->watches_each_thread)) {
            uint64_t due_ns = part->due_ns();
            deadline_ns = MIN(deadline_ns, due_ns);
        }
    }
    if (threads_exist) {
        threads_wait(kind, deadline_ns);
    } else {
        events_wait(deadline_ns);
    }
    poll_parts();
    /* Here, and not before the next wait, so that the caller sees what the callbacks did. */
    mp_handle_pending(true);
}

void wait_interruptibly(uint64_t deadline_ns)
{
    wait_as(WAIT_FOR_EVENT, deadline_ns);
}

void look_at_item(void)
{
    look_at_return();
    if (MP_STATE_THREAD(mp_pending_exception) != MP_OBJ_NULL) {
        mp_handle_pending(true);
    }
}
