/*
 * How a module has the interpreter call it. Work that needs no Python goes to the event loop
 * instead (runtime/events.h), which is also served in the middle of calls that must not raise.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Any member may be left out. */
typedef struct python_part {
    /* Before the program, in each new interpreter. It may raise. */
    void (*start)(void);
    /* After each wait, and now and then while Python computes. It may schedule callbacks. */
    void (*poll)(void);
    /* When a wait must end for `poll`. */
    uint64_t (*due_ns)(void);
    /* Whether that holds for the waits of every thread, and not only of the main one. */
    bool watches_each_thread;
    /* The interpreter ends. Its finalisers run next, and then the event loop's parts are reset. */
    void (*stop)(void);
    struct python_part *next;
} python_part_t;

/*
 * Call it when the part is first needed, or from a constructor if it has a `start`; later calls do
 * nothing. The newest part is called first.
 */
void python_register(python_part_t *part);

/*
 * As events_wait, but lets other threads run and polls the parts. In the main thread it also runs
 * scheduled callbacks and raises KeyboardInterrupt. Look again at what you wait for when it
 * returns.
 */
void wait_interruptibly(uint64_t deadline_ns);

/* What a wait is for, so that a thread is not woken for nothing. Any wait may still end early. */
typedef enum {
    WAIT_FOR_EVENT,
    WAIT_FOR_TIME,
    WAIT_FOR_LOCK, /* or anything else whose owner calls thread_wake */
    WAIT_FOR_POLL, /* in select() or poll() */
    WAIT_FOR_JOB,  /* the runtime's own, in which no callback runs */
} wait_kind_t;

void wait_as(wait_kind_t kind, uint64_t deadline_ns);

/* For the interpreter. */
void python_start_parts(void);
void python_stop_parts(void);
