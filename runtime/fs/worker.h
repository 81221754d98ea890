/*
 * Makes blocking C code awaitable. Each disk or server has a worker: a coroutine that runs its jobs
 * one at a time. A job never calls back into the program, nor uses an interpreter's heap.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct worker worker_t;

typedef struct job {
    struct job *next;
    ssize_t (*run)(struct job *job); /* returns a count or a negative errno */
    ssize_t result;
    uint64_t submitted_ns;
    bool done;
    bool cancelled;  /* a hint, which only a job that may wait long heeds */
    bool detached;   /* from malloc, and freed when done, because nobody waits for it */
    bool has_waiter; /* in worker_finish */
} job_t;

/* NULL if there are too many, or there is no memory. */
worker_t *worker_acquire(void);

/* It is used again once its jobs are done. */
void worker_release(worker_t *worker);

/* If the worker is idle, the job starts at once, and often ends before this returns. */
void worker_submit(worker_t *worker, job_t *job);

/*
 * Blocks the caller until the job is done. An interruption, such as Ctrl-C, cancels the job and
 * those before it, apart from any for which another caller is blocked.
 */
void worker_finish(job_t *job);

/* Makes a job of the call, and finishes it. With no worker, `run` must never pause. */
ssize_t worker_call(worker_t *worker, ssize_t (*run)(void *), void *argument);

/* The same, for a caller who wants no result. It waits only if there is no memory. */
void worker_call_detached(worker_t *worker, ssize_t (*run)(void *), void *argument);

/* Within a job: the job itself, and a pause that ends at any event, or by the deadline. */
const job_t *worker_job(void);
void worker_pause(uint64_t deadline_ns);

/* Cancels every job but the detached ones. */
void workers_cancel_awaited(void);

/* Blocks the program until no worker has a job. */
void workers_drain(void);
