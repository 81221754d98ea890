#include "runtime/fs/worker.h"

#include <stdlib.h>

#include "lib/coroutine.h"
#include "lib/pd.h"
#include "lib/timer.h"
#include "runtime/events.h"
#include "runtime/events_sharing.h"
#include "runtime/macros.h"

#define WORKERS_MAX 24
#define STACK_BYTES ((size_t)96 * 1024)
#define GUARD_WORDS 64
#define GUARD_WORDS_QUICK 4 /* for a job that has not waited, whose whole cost may be small */
#define GUARD_PATTERN 0x6472617567206b73U

struct worker {
    coroutine_t *coroutine;
    uint64_t *guard; /* just below the stack, which is from malloc and so has no guard page */
    job_t *first, *last;
    uint64_t due_ns;
    bool acquired;
};

typedef struct {
    job_t job;
    ssize_t (*run)(void *argument);
    void *argument;
} call_t;

static worker_t workers[WORKERS_MAX];
static worker_t *running;
static unsigned unfinished_jobs;

static _Noreturn void work(void)
{
    for (worker_t *self = running;;) {
        while (self->first == NULL) {
            worker_pause(TIME_NEVER);
        }
        job_t *job = self->first;
        job->result = job->run(job);
        self->first = job->next;
        job->done = true;
        unfinished_jobs--;
        if (job->detached) {
            free(job);
        }
        events_note();
    }
}

/* An overflow has corrupted the heap, so the app must end before anything else runs. */
static void resume(worker_t *worker, size_t words_to_check)
{
    running = worker;
    coroutine_resume(worker->coroutine);
    uint64_t changed = 0;
    for (size_t word = GUARD_WORDS - words_to_check; word < GUARD_WORDS; word++) {
        changed |= worker->guard[word] ^ GUARD_PATTERN;
    }
    if (changed != 0) {
        pd_panic("a file system overflowed its stack");
    }
}

/* Lets each paused job look again. */
static void resume_jobs(uint64_t now_ns)
{
    (void)now_ns;
    for (worker_t *worker = workers; unfinished_jobs > 0 && worker < workers + WORKERS_MAX;
         worker++) {
        if (worker->first != NULL) {
            resume(worker, GUARD_WORDS);
        }
    }
}

static uint64_t next_due_ns(uint64_t now_ns)
{
    (void)now_ns;
    uint64_t due_ns = TIME_NEVER;
    for (worker_t *worker = workers; unfinished_jobs > 0 && worker < workers + WORKERS_MAX;
         worker++) {
        due_ns = worker->first != NULL ? MIN(due_ns, worker->due_ns) : due_ns;
    }
    return due_ns;
}

static events_part_t part = {.poll = resume_jobs, .due_ns = next_due_ns};

worker_t *worker_acquire(void)
{
    events_register(&part);
    for (worker_t *worker = workers; worker < workers + WORKERS_MAX; worker++) {
        if (worker->acquired || worker->first != NULL) {
            continue;
        }
        if (worker->coroutine == NULL) {
            worker->guard = malloc(GUARD_WORDS * sizeof(uint64_t) + STACK_BYTES);
            if (worker->guard == NULL) {
                return NULL;
            }
            for (size_t word = 0; word < GUARD_WORDS; word++) {
                worker->guard[word] = GUARD_PATTERN;
            }
            uint8_t *stack = (uint8_t *)(worker->guard + GUARD_WORDS);
            worker->coroutine = coroutine_create((region_t){stack, STACK_BYTES}, work);
        }
        worker->acquired = true;
        return worker;
    }
    return NULL;
}

void worker_release(worker_t *worker)
{
    worker->acquired = false;
}

void worker_submit(worker_t *worker, job_t *job)
{
    job->next = NULL;
    job->done = false;
    job->submitted_ns = timer_now_ns();
    unfinished_jobs++;
    bool idle = worker->first == NULL;
    *(idle ? &worker->first : &worker->last->next) = job;
    worker->last = job;
    if (idle) {
        resume(worker, GUARD_WORDS_QUICK);
    }
}

static void cancel_up_to(const job_t *job)
{
    for (worker_t *worker = workers; worker < workers + WORKERS_MAX; worker++) {
        const job_t *found = worker->first;
        while (found != NULL && found != job) {
            found = found->next;
        }
        for (job_t *each = worker->first; found != NULL && each != job->next; each = each->next) {
            each->cancelled |= each == job || !each->has_waiter;
        }
    }
}

void worker_finish(job_t *job)
{
    job->has_waiter = true;
    while (!job->done) {
        if (events_is_interrupted()) {
            cancel_up_to(job);
        }
        events_wait_sharing();
    }
}

static ssize_t run_call(job_t *job)
{
    return ((call_t *)job)->run(((call_t *)job)->argument);
}

ssize_t worker_call(worker_t *worker, ssize_t (*run)(void *), void *argument)
{
    if (worker == NULL) {
        return run(argument);
    }
    call_t call = {{.run = run_call}, run, argument};
    worker_submit(worker, &call.job);
    worker_finish(&call.job);
    return call.job.result;
}

void worker_call_detached(worker_t *worker, ssize_t (*run)(void *), void *argument)
{
    call_t *call = malloc(sizeof(call_t));
    if (call == NULL) {
        worker_call(worker, run, argument);
        return;
    }
    *call = (call_t){{.run = run_call, .detached = true}, run, argument};
    worker_submit(worker, &call->job);
}

const job_t *worker_job(void)
{
    return running->first;
}

void worker_pause(uint64_t deadline_ns)
{
    running->due_ns = deadline_ns;
    coroutine_yield(running->coroutine);
}

void workers_cancel_awaited(void)
{
    for (worker_t *worker = workers; worker < workers + WORKERS_MAX; worker++) {
        for (job_t *job = worker->first; job != NULL; job = job->next) {
            job->cancelled |= !job->detached;
        }
    }
}

void workers_drain(void)
{
    while (unfinished_jobs > 0) {
        events_wait(TIME_NEVER);
    }
}
