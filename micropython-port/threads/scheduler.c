/*
 * Whose turn it is. The VM knows of one thread only, and a switch exchanges that one's state.
 *
 * Whichever thread finds none ready puts the PD to sleep. An event is news to every thread, and so
 * is any turn that may have changed what another waits for, such as a ThreadSafeFlag or a socket
 * that is now closed. A turn that only looked, and went back to the same wait, is not news, or two
 * waiting threads would wake each other for ever.
 */
#include "micropython-port/threads/thread.h"

#include "py/bc.h"

#include "lib/timer.h"
#include "micropython-port/looks.h"
#include "runtime/events.h"
#include "runtime/events_sharing.h"
#include "runtime/fs/worker.h"

#define TURN_NS NS_PER_MS

bool threads_exist;
thread_t main_thread = {.next = &main_thread, .values.ident = THREAD_MAIN_IDENT};

static thread_t *current = &main_thread;
static thread_t *last_served = &main_thread; /* where the search for a ready thread goes on from */
static thread_t *ended;                      /* and still to be freed, by the next that runs */
static size_t count;
static mp_uint_t last_ident = THREAD_MAIN_IDENT;
static uint64_t turn_end_ns;
static int foreign_locks; /* of the callbacks' scheduler: those that `current` did not take */
static bool is_stopped;
static void (*main_errand)(void);

/* Where `current` was when its last wait ended. */
static struct {
    bool is_known;
    wait_kind_t kind;
    const byte *instruction;
    int jumps_until_look;
} woken;

thread_t *thread_current(void)
{
    return current;
}

thread_t *thread_main(void)
{
    return &main_thread;
}

thread_values_t *thread_values(thread_t *thread)
{
    return &thread->values;
}

bool thread_is_main(void)
{
    return current == &main_thread;
}

size_t threads_count(void)
{
    return count;
}

void thread_wake(thread_t *thread)
{
    thread->deadline_ns = 0;
}

bool threads_can_take_turns(void)
{
    return !is_stopped && !(MP_STATE_THREAD(gc_lock_depth) & GC_COLLECT_FLAG);
}

/* News */

static void tell_other_threads(void)
{
    for (thread_t *thread = current->next; thread != current; thread = thread->next) {
        thread->has_news = true;
    }
}

static void share_events(uint64_t now_ns)
{
    if (events_take(now_ns)) {
        current->has_news = true;
        tell_other_threads();
    }
}

/* The main thread always looks, since it waits on behalf of the interpreter's parts. */
static bool heeds_news(const thread_t *thread)
{
    return thread == &main_thread ||
           (thread->wait != WAIT_FOR_TIME && thread->wait != WAIT_FOR_LOCK);
}

static const byte *running_instruction(void)
{
    for (const nlr_buf_t *at = MP_STATE_THREAD(nlr_top); at != NULL; at = at->prev) {
        const mp_running_frame_t *frame = at->ret_val; /* See running-frames.patch. */
        if (frame != NULL) {
            return frame->code_state->ip;
        }
    }
    return NULL;
}

/* A poll may run Python to ask its objects, so it says itself when it is a new one. */
static bool repeats_last_wait(wait_kind_t kind)
{
    return woken.is_known && kind == woken.kind &&
           (kind == WAIT_FOR_POLL || (jumps_until_look == woken.jumps_until_look &&
                                      running_instruction() == woken.instruction));
}

void thread_note_new_poll(void)
{
    woken.is_known = false;
}

/* Switching */

static int scheduler_locks(void)
{
    return MAX(-MP_STATE_VM(sched_state), 0);
}

static void free_ended_thread(void)
{
    thread_t *before = ended;
    while (before->next != ended) {
        before = before->next;
    }
    before->next = ended->next;
    last_served = last_served == ended ? before : last_served;
    stack_free_thread(ended);
    ended = NULL;
    if (main_thread.next == &main_thread) {
        threads_exist = false;
        events_share_waits(NULL);
        events_note(); /* in place of the main thread's news */
    }
}

static void begin_turn(void)
{
    if (ended != NULL) {
        free_ended_thread();
    }
    if (main_errand != NULL) {
        main_errand();
    }
}

static MP_NOINLINE void leave_stack(thread_t *from)
{
    from->stack_pointer = __builtin_frame_address(0);
    events_switch_to(current->coroutine);
    __asm__ volatile(""); /* No tail call, which would give up the frame just noted. */
}

/* Callbacks belong to the main thread, so their scheduler is locked while any other runs. */
static MP_NOINLINE void switch_to(thread_t *next)
{
    __builtin_unwind_init(); /* Spills the registers to where the collector will look. */
    thread_t *from = current;
    stack_check_guard(from);
    from->scheduler_locks = MAX(scheduler_locks() - foreign_locks, 0);
    from->state = mp_state_ctx.thread;
    mp_state_ctx.thread = next->state;
    next->state = (mp_state_thread_t){0};
    current = next;
    if (from == &main_thread) {
        mp_sched_lock();
    } else if (next == &main_thread) {
        mp_sched_unlock();
    }
    foreign_locks = MAX(scheduler_locks() - next->scheduler_locks, next != &main_thread);
    leave_stack(from);
    begin_turn();
}

/* Choosing */

static bool main_has_exception(void)
{
    const mp_state_thread_t *state = thread_is_main() ? &mp_state_ctx.thread : &main_thread.state;
    return state->mp_pending_exception != MP_OBJ_NULL;
}

static bool main_is_wanted(void)
{
    bool has_callback = mp_sched_num_pending() > 0 && scheduler_locks() == !thread_is_main();
    bool is_in_job = main_thread.deadline_ns != 0 && main_thread.wait == WAIT_FOR_JOB;
    return !is_in_job && (has_callback || main_has_exception());
}

static bool is_ready(const thread_t *thread, uint64_t now_ns)
{
    return now_ns >= thread->deadline_ns || (thread->has_news && heeds_news(thread)) ||
           (thread == &main_thread && main_is_wanted());
}

/* Callbacks go first, but do not cost the others their places. */
static thread_t *next_ready(uint64_t now_ns)
{
    if (!thread_is_main() && main_is_wanted()) {
        return &main_thread;
    }
    thread_t *thread = last_served;
    do {
        thread = thread->next;
        if (is_ready(thread, now_ns)) {
            return last_served = thread;
        }
    } while (thread != last_served);
    return NULL;
}

static uint64_t first_deadline_ns(void)
{
    uint64_t first_ns = current->deadline_ns;
    for (const thread_t *thread = current->next; thread != current; thread = thread->next) {
        first_ns = MIN(first_ns, thread->deadline_ns);
    }
    return first_ns;
}

/* Returns once the running thread is ready and its turn has come again. */
static void give_up_turn(void)
{
    for (;;) {
        uint64_t now_ns = timer_now_ns();
        share_events(now_ns);
        thread_t *next = next_ready(now_ns);
        if (next != NULL) {
            turn_end_ns = now_ns + TURN_NS;
            if (next != current) {
                switch_to(next);
            }
            return;
        }
        events_sleep(now_ns, first_deadline_ns());
    }
}

static void wait_alone(void)
{
    for (;;) {
        uint64_t now_ns = timer_now_ns();
        share_events(now_ns);
        if (is_ready(current, now_ns)) {
            return;
        }
        events_sleep(now_ns, current->deadline_ns);
    }
}

void threads_wait(wait_kind_t kind, uint64_t deadline_ns)
{
    if (!repeats_last_wait(kind)) {
        tell_other_threads();
    }
    current->wait = kind;
    current->deadline_ns = deadline_ns;
    events_serve();
    if (threads_can_take_turns() && (current->alone_calls == 0 || kind == WAIT_FOR_LOCK)) {
        give_up_turn();
    } else {
        wait_alone();
    }
    current->deadline_ns = 0;
    current->has_news &= !heeds_news(current);
    if (kind != WAIT_FOR_JOB) {
        /* As the caller's poll is about to leave it. */
        jumps_until_look = THREAD_JUMPS_BETWEEN_LOOKS;
    }
    woken = (typeof(woken)){true, kind, running_instruction(), jumps_until_look};
}

/* It may be within some other wait, so it leaves the news for that one too. */
static void wait_for_job(void)
{
    share_events(timer_now_ns());
    current->has_news = false;
    threads_wait(WAIT_FOR_JOB, TIME_NEVER);
    current->has_news = true;
}

/* As under MicroPython's GIL, a callback or machine.disable_irq() keeps the turn. */
static bool must_keep_turn(void)
{
    bool is_critical = current->alone_calls > 0 || scheduler_locks() > foreign_locks;
    return !threads_can_take_turns() || MP_STATE_THREAD(mp_pending_exception) != MP_OBJ_NULL ||
           (is_critical && !main_has_exception());
}

void threads_take_turns(void)
{
    woken.is_known &= woken.kind == WAIT_FOR_POLL;
    if (timer_now_ns() < turn_end_ns && (thread_is_main() || !main_is_wanted())) {
        return;
    }
    if (must_keep_turn()) {
        /* Or a loop of just the right length would be in the same state at every look. */
        static unsigned refusals;
        int jumps = (int)(++refusals % THREAD_JUMPS_BETWEEN_LOOKS);
        jumps_until_look = MIN(jumps_until_look, jumps);
        return;
    }
    tell_other_threads();
    give_up_turn();
    jumps_until_look = THREAD_JUMPS_BETWEEN_LOOKS;
    woken.is_known = false;
}

static void end_alone_call(void *node)
{
    (void)node;
    current->alone_calls--;
}

mp_obj_t thread_call_alone(size_t argument_count, const mp_obj_t *method)
{
    nlr_jump_callback_node_t ending;
    nlr_push_jump_callback(&ending, end_alone_call);
    current->alone_calls++;
    mp_obj_t result = mp_call_method_n_kw(argument_count, 0, method);
    nlr_pop_jump_callback(true);
    return result;
}

void threads_interrupt_main(void)
{
    mp_obj_t own = MP_STATE_THREAD(mp_pending_exception);
    mp_sched_keyboard_interrupt();
    if (!thread_is_main()) {
        main_thread.state.mp_pending_exception = MP_STATE_THREAD(mp_pending_exception);
        MP_STATE_THREAD(mp_pending_exception) = own;
    }
    events_note();
}

/* Beginnings and ends */

static _Noreturn void run_thread(void)
{
    begin_turn();
    woken.is_known = false;
    current->body(current->argument);
    count--;
    ended = current;
    current->wait = WAIT_FOR_TIME;
    current->deadline_ns = TIME_NEVER;
    tell_other_threads();
    give_up_turn();
    __builtin_unreachable();
}

/* A thread that waits for the console keeps its turn, and makes few jumps for the time it takes. */
static void look_at_next_jump(void)
{
    if (threads_exist) {
        jumps_until_look = 0;
    }
}

thread_t *thread_start(void (*body)(void *argument), void *argument, size_t stack_bytes)
{
    static events_part_t part = {.fall_asleep = look_at_next_jump};
    thread_t *thread = count < THREADS_MAX ? stack_new_thread(stack_bytes, run_thread) : NULL;
    if (thread == NULL) {
        return NULL;
    }
    if (!threads_exist) {
        threads_exist = true;
        main_thread.coroutine = events_program();
        foreign_locks = 0;
        turn_end_ns = timer_now_ns() + TURN_NS;
        jumps_until_look = THREAD_JUMPS_BETWEEN_LOOKS;
        woken.is_known = false;
        events_register(&part);
        events_share_waits(wait_for_job);
    }
    count++;
    thread->values.ident = ++last_ident;
    thread->body = body;
    thread->argument = argument;
    thread->state.dict_locals = mp_locals_get();
    thread->state.dict_globals = mp_globals_get();
    thread_t *last = current;
    while (last->next != current) {
        last = last->next;
    }
    thread->next = current;
    last->next = thread;
    return thread;
}

void thread_call_ending(void)
{
    mp_obj_t ending = current->values.at_end;
    if (ending != MP_OBJ_NULL) {
        current->values.at_end = MP_OBJ_NULL;
        mp_call_function_0(ending);
    }
}

/* The job of a blocking call is on its caller's stack, so it must end while that is still there. */
void threads_stop(void)
{
    is_stopped = true;
    if (threads_exist) {
        workers_cancel_awaited();
        workers_drain();
    }
}

void threads_leave_by(void (*leave)(void))
{
    threads_stop();
    if (!thread_is_main()) {
        main_errand = leave;
        switch_to(&main_thread);
    }
    leave();
    __builtin_unreachable();
}

void threads_forget(void)
{
    for (thread_t *thread = main_thread.next; thread != &main_thread; thread = thread->next) {
        coroutine_destroy(thread->coroutine);
    }
    main_thread = (thread_t){.next = &main_thread, .values.ident = THREAD_MAIN_IDENT};
    last_served = &main_thread;
    last_ident = THREAD_MAIN_IDENT;
    count = 0;
    main_errand = NULL;
    threads_exist = is_stopped = false;
    events_share_waits(NULL);
}
