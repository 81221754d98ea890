/*
 * Claims: locks that need no room in what they protect. Each is a link of its thread's chain of
 * things to undo at an exception, so the chains say who has what, and who waits for it.
 */
#include "micropython-port/threads/thread.h"

#include "lib/timer.h"

static void wake_rivals(void *claim);

static const claim_t *claim_from(const nlr_jump_callback_node_t *node)
{
    while (node != NULL && node->fun != wake_rivals) {
        node = node->prev;
    }
    return (const claim_t *)node;
}

static const claim_t *latest_claim(const thread_t *thread)
{
    return claim_from(thread == thread_current() ? MP_STATE_THREAD(nlr_jump_callback_top)
                                                 : thread->state.nlr_jump_callback_top);
}

static const claim_t *awaited_claim(const thread_t *thread)
{
    const claim_t *claim = latest_claim(thread);
    return claim != NULL && claim->ticket != 0 ? claim : NULL;
}

static bool holds(const thread_t *thread, const void *object)
{
    const claim_t *claim = latest_claim(thread);
    while (claim != NULL && (claim->object != object || claim->ticket != 0)) {
        claim = claim_from(claim->on_exception.prev);
    }
    return claim != NULL;
}

/* The thread that has what this one waits for, or else one that asked for it earlier. */
static const thread_t *blocker_of(const thread_t *thread)
{
    const claim_t *wish = awaited_claim(thread);
    const thread_t *earlier = NULL;
    for (const thread_t *other = thread->next; wish != NULL && other != thread;
         other = other->next) {
        if (holds(other, wish->object)) {
            return other;
        }
        const claim_t *rival = awaited_claim(other);
        if (rival != NULL && rival->object == wish->object && rival->ticket < wish->ticket) {
            earlier = other;
        }
    }
    return earlier;
}

/* Two threads may each import a module that imports the other's. One of them must go on. */
static bool must_wait(void)
{
    const thread_t *self = thread_current(), *blocker = blocker_of(self);
    if (blocker == NULL) {
        return false;
    }
    for (size_t step = 0; blocker != NULL && blocker != self && step < threads_count(); step++) {
        blocker = blocker_of(blocker);
    }
    return blocker != self;
}

static void wake_rivals(void *claim)
{
    for (thread_t *self = thread_current(), *other = self->next; other != self;
         other = other->next) {
        const claim_t *rival = awaited_claim(other);
        if (rival != NULL && rival->object == ((const claim_t *)claim)->object) {
            thread_wake(other);
        }
    }
}

void claim_take(claim_t *claim)
{
    static uint64_t last_ticket;
    claim->ticket = ++last_ticket;
    nlr_push_jump_callback(&claim->on_exception, wake_rivals);
    if (threads_exist && threads_can_take_turns() && !holds(thread_current(), claim->object)) {
        /* In a callback, this claim hides one of the same thread's that they were waiting behind.
         */
        wake_rivals(claim);
        while (must_wait()) {
            wait_as(WAIT_FOR_LOCK, TIME_NEVER);
        }
    }
    claim->ticket = 0;
}
