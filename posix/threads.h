/* The program's threads. Each is a coroutine, and they change places only inside system calls. */
#pragma once

#include "posix/call.h"

#include "lib/coroutine.h"
#include "lib/timer.h"

#define THREAD_NAME_BYTES 16

typedef enum {
    THREAD_READY,
    THREAD_AWAITS_EVENT,
    THREAD_SLEEPS, /* until its deadline, or until it is made ready */
} thread_state_t;

typedef struct thread {
    struct thread *next; /* in a ring */
    int id;
    coroutine_t *coroutine;
    thread_state_t state;
    uint64_t deadline_ns;
    thread_plan_t plan;
    const uint32_t *futex; /* that it waits on, until it is woken */
    uint32_t futex_bits;
    const struct robust_list *robust_locks;
    uint64_t blocked, pending; /* signals, with a bit for each from 1 */
    uint64_t blocked_before_call;
    bool has_mask_for_call;
    region_t signal_stack;
    int rounding;    /* as fegetround() has it, while the thread is not running */
    void *registers; /* of a program for Linux, at its present call */
    char name[THREAD_NAME_BYTES];
    _Alignas(16) uint8_t first_stack[]; /* for a thread whose plan has none */
} thread_t;

extern thread_t *thread_running;
extern uint64_t threads_slice_end; /* by arch_counter() */

void threads_init(void);

/* NULL if there is none. */
thread_t *thread_find(int id);

/*
 * Each lets the others run, and may return 0 for no reason, so the caller must look again. Without
 * waiting, they give -ERESTART if a signal is due, and -ETIMEDOUT if the deadline has passed.
 */
int thread_await_event(uint64_t deadline_ns);
int thread_sleep(uint64_t deadline_ns);

/* As thread_await_event, for a wait that no signal interrupts. */
void thread_await_event_firmly(uint64_t deadline_ns);

/* Has every thread look again at what it waits for. */
void threads_rouse(void);

/* Serves the event loop, and lets the others run. */
void threads_yield(void);

/* For a program that makes calls but never waits. */
static inline void threads_share_time(void)
{
    if (arch_counter() >= threads_slice_end) {
        threads_yield();
    }
}

/* How long the app has run and not slept. */
uint64_t threads_busy_ns(void);

/* Wakes up to `count` of those who wait on the word with any of these bits. Returns how many. */
int futex_wake(const uint32_t *word, int count, uint32_t bits);

/*
 * Marks the robust mutexes that the running thread holds as those of a dead owner. Only a program
 * that can have told of any has this.
 */
__attribute__((weak)) void futex_abandon_locks(void);
