#include "posix/threads.h"

#include <fenv.h>
#include <stdlib.h>
#include <string.h>

#include "posix/signals.h"
#include "runtime/app.h"
#include "runtime/events.h"
#include "runtime/events_sharing.h"

#define SLICES_PER_S 1000
#define THREADS_MAX 256
#define FIRST_STACK_BYTES 1024

uintptr_t __lions_thread_pointer;
uint64_t threads_slice_end;

static thread_t first = {.next = &first, .id = POSIX_ID};
thread_t *thread_running = &first;
static thread_t *ended; /* which could not free what it was still running on */
static unsigned thread_count = 1;
static uint64_t idle_ns; /* with the time before the start */

static void start_slice(void)
{
    threads_slice_end = arch_counter() + arch_counter_hz() / SLICES_PER_S;
}

void threads_init(void)
{
    first.coroutine = events_program();
    strncpy(first.name, app_config->name, sizeof(first.name) - 1);
    idle_ns = timer_now_ns();
    start_slice();
}

uint64_t threads_busy_ns(void)
{
    return timer_now_ns() - idle_ns;
}

thread_t *thread_find(int id)
{
    thread_t *thread = thread_running;
    while (thread->id != id && (thread = thread->next) != thread_running) {
    }
    return thread->id == id ? thread : NULL;
}

static void bury_ended(void)
{
    if (ended != NULL && ended != &first) {
        coroutine_destroy(ended->coroutine);
        free(ended);
    }
    ended = NULL;
}

static void restore_rounding(void)
{
    if (fegetround() != thread_running->rounding) {
        fesetround(thread_running->rounding);
    }
}

static void switch_to(thread_t *next)
{
    uintptr_t own_pointer = __lions_thread_pointer;
    thread_running->rounding = fegetround();
    thread_running = next;
    events_switch_to(next->coroutine);
    __lions_thread_pointer = own_pointer;
    restore_rounding();
    bury_ended();
}

/* The next in turn, or NULL. Every thread must hear of an event, since it is told only once. */
static thread_t *find_ready(uint64_t now_ns, uint64_t *earliest_ns)
{
    bool has_event = events_take(now_ns);
    thread_t *ready = NULL;
    thread_t *thread = thread_running;
    do {
        thread = thread->next;
        if (thread->state == THREAD_SLEEPS && thread->deadline_ns == TIME_NEVER) {
            continue; /* as most of a server's threads do */
        }
        if (thread->deadline_ns <= now_ns || (has_event && thread->state == THREAD_AWAITS_EVENT)) {
            thread->state = THREAD_READY;
        }
        if (ready == NULL && thread->state == THREAD_READY) {
            ready = thread;
        }
        *earliest_ns = MIN(*earliest_ns, thread->deadline_ns);
    } while (thread != thread_running);
    return ready;
}

static void give_way(thread_state_t state, uint64_t deadline_ns)
{
    thread_running->state = state;
    thread_running->deadline_ns = deadline_ns;
    thread_t *ready;
    uint64_t now_ns = timer_now_ns();
    for (uint64_t due_ns = TIME_NEVER; (ready = find_ready(now_ns, &due_ns)) == NULL;) {
        uint64_t asleep_ns = now_ns;
        events_sleep(now_ns, due_ns);
        now_ns = timer_now_ns();
        idle_ns += now_ns - asleep_ns;
        start_slice();
    }
    if (ready != thread_running) {
        switch_to(ready);
    }
}

static int wait_as(thread_state_t state, uint64_t deadline_ns)
{
    if (signals_are_due()) {
        return -ERESTART;
    }
    if (deadline_ns != TIME_NEVER && timer_now_ns() >= deadline_ns) {
        return -ETIMEDOUT;
    }
    give_way(state, deadline_ns);
    return 0;
}

int thread_await_event(uint64_t deadline_ns)
{
    return wait_as(THREAD_AWAITS_EVENT, deadline_ns);
}

int thread_sleep(uint64_t deadline_ns)
{
    return wait_as(THREAD_SLEEPS, deadline_ns);
}

void thread_await_event_firmly(uint64_t deadline_ns)
{
    give_way(THREAD_AWAITS_EVENT, deadline_ns);
}

void threads_rouse(void)
{
    thread_t *thread = thread_running;
    do {
        thread->state = THREAD_READY;
    } while ((thread = thread->next) != thread_running);
    events_note();
}

void threads_yield(void)
{
    events_serve();
    start_slice();
    if (thread_count > 1) { /* One alone may use the event loop itself, and must not lose events. */
        give_way(THREAD_READY, TIME_NEVER);
    }
}

static long sys_sched_yield(void)
{
    threads_yield();
    return 0;
}
SYSTEM_CALL(sched_yield, sys_sched_yield, 0)

int futex_wake(const uint32_t *word, int count, uint32_t bits)
{
    int woken = 0;
    for (thread_t *thread = thread_running->next; thread != thread_running && woken < count;
         thread = thread->next) {
        if (thread->futex == word && (thread->futex_bits & bits)) {
            thread->futex = NULL;
            thread->state = THREAD_READY;
            woken++;
        }
    }
    return woken;
}

static thread_t *last_in_turn(void)
{
    thread_t *last = thread_running;
    while (last->next != thread_running) {
        last = last->next;
    }
    return last;
}

/* The next thread takes over even if it has nothing to do, since this one's stack may be gone. */
static _Noreturn long sys_exit(int status)
{
    thread_t *self = thread_running;
    if (thread_count == 1) {
        posix_exit(status);
    }
    if (self->robust_locks != NULL) {
        futex_abandon_locks();
    }
    if (self->plan.id_to_clear != NULL) {
        *self->plan.id_to_clear = 0;
        futex_wake((const uint32_t *)self->plan.id_to_clear, 1, UINT32_MAX);
    }
    last_in_turn()->next = self->next;
    thread_count--;
    ended = self;
    self->next->state = THREAD_READY;
    switch_to(self->next);
    __builtin_unreachable();
}
SYSTEM_CALL(exit, sys_exit, 1)

static _Noreturn void run_thread(void)
{
    bury_ended();
    const thread_plan_t *plan = &thread_running->plan;
    __lions_thread_pointer = plan->thread_pointer;
    restore_rounding();
    sys_exit(plan->run(plan->argument));
}

static void await_job(void)
{
    thread_await_event_firmly(TIME_NEVER);
}

int __lions_start_thread(const thread_plan_t *plan)
{
    static int last_id = POSIX_ID;
    size_t first_bytes = plan->stack == NULL ? FIRST_STACK_BYTES : 0;
    thread_t *thread = thread_count < THREADS_MAX ? malloc(sizeof(thread_t) + first_bytes) : NULL;
    if (thread == NULL) {
        return -EAGAIN;
    }
    do { /* A mutex keeps an id in 30 bits. */
        last_id = last_id < INT32_MAX / 4 ? last_id + 1 : POSIX_ID + 1;
    } while (thread_find(last_id) != NULL);
    *thread = (thread_t){thread_running, last_id, .plan = *plan};
    thread->blocked = thread_running->blocked;
    thread->rounding = fegetround();
    memcpy(thread->name, thread_running->name, sizeof(thread->name));
    region_t stack = plan->stack != NULL ? (region_t){plan->stack, plan->stack_bytes}
                                         : (region_t){thread->first_stack, first_bytes};
    thread->coroutine = coroutine_create(stack, run_thread);
    last_in_turn()->next = thread;
    thread_count++;
    events_share_waits(await_job);
    return thread->id;
}

static long sys_gettid(void)
{
    return thread_running->id;
}
SYSTEM_CALL(gettid, sys_gettid, 0)

static long sys_set_tid_address(int *id_to_clear)
{
    thread_running->plan.id_to_clear = id_to_clear;
    return thread_running->id;
}
SYSTEM_CALL(set_tid_address, sys_set_tid_address, 1)

/* One core needs no barrier. */
SYSTEM_CALL(membarrier, call_succeeds, 0)
