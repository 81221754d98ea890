/*
 * Python's threads. Each is a coroutine, and they take turns on the one core of the PD.
 *
 * A turn ends only where a scheduled callback could run, or in a wait for a file's job. So C that
 * bears a callback at some point bears another thread there too, as long as it keeps nothing in a
 * static variable meanwhile: threads do not return in the reverse of the order that they left in.
 */
#pragma once

#include "py/obj.h"

#include "micropython-port/parts.h"

#define THREADS_MAX 256 /* besides the main one */
#define THREAD_MAIN_IDENT 1
#define THREAD_JUMPS_BETWEEN_LOOKS 64

typedef struct thread thread_t;

/* What a thread keeps for Python. The collector sees it while the thread lives. */
typedef struct {
    mp_uint_t ident;  /* never used twice in one interpreter */
    mp_obj_t storage; /* a dict, or MP_OBJ_NULL */
    mp_obj_t at_end;  /* to be called when its work is done, or MP_OBJ_NULL */
} thread_values_t;

/* Whether there is any but the main one. Without, nothing here costs more than this test. */
extern bool threads_exist;

thread_t *thread_current(void);
thread_t *thread_main(void);
thread_values_t *thread_values(thread_t *thread);
bool thread_is_main(void);
size_t threads_count(void); /* besides the main one */

/*
 * `body` must not raise. It gets `stack_bytes` of the heap for Python, and a margin for C. Returns
 * NULL if the heap has no room for that, or there are THREADS_MAX.
 */
thread_t *thread_start(void (*body)(void *argument), void *argument, size_t stack_bytes);

/* Calls the running thread's `at_end`, which may raise. */
void thread_call_ending(void);

/* Ends a thread's wait, of any kind. It does nothing to one that is not waiting. */
void thread_wake(thread_t *thread);

/* False while the collector runs a finaliser, and once the interpreter is ending. */
bool threads_can_take_turns(void);

/* Raises KeyboardInterrupt in the main thread, at its next chance. */
void threads_interrupt_main(void);

/* Calls a method as mp_call_method_n_kw does. No other thread runs, unless it waits for a lock. */
mp_obj_t thread_call_alone(size_t count, const mp_obj_t *method);

/* A new call of select() or poll() begins, so its next wait does not merely repeat the last. */
void thread_note_new_poll(void);

/*
 * A claim keeps other threads from an object until the end of the block, or an exception. They wait
 * in the order that they came. A thread may claim what it has already, and one whose wait could
 * never end goes on as if it had the claim. A claim on NULL does nothing.
 */
typedef struct {
    nlr_jump_callback_node_t on_exception;
    const void *object;
    uint64_t ticket; /* while it waits; then 0 */
} claim_t;

void claim_take(claim_t *claim);

static inline void claim_end(const claim_t *claim)
{
    if (claim->object != NULL) {
        nlr_pop_jump_callback(true);
    }
}

#define CLAIM_FOR_BLOCK(address)                                                                   \
    __attribute__((cleanup(claim_end))) claim_t block_claim;                                       \
    block_claim.object = (address);                                                                \
    (block_claim.object != NULL ? claim_take(&block_claim) : (void)0)

/* For parts.c, while threads exist: the wait itself, and the VM's look at a jump. */
void threads_wait(wait_kind_t kind, uint64_t deadline_ns);
void threads_take_turns(void);

/* For a collection: before its roots are marked, and after. */
void threads_keep_stacks(void);
void threads_mark(void);

/* For the interpreter's end. After the first, only the main thread runs. The second comes last. */
void threads_stop(void);
void threads_forget(void);

/* Stops the threads, and calls `leave`, which must not return, on the main one's stack. */
_Noreturn void threads_leave_by(void (*leave)(void));
