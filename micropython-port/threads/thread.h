/* What the files of this folder share. */
#pragma once

#include "py/runtime.h"

#include "lib/coroutine.h"
#include "micropython-port/threads.h"

/* The main thread's is static, and any other's lies just above its stack. */
struct thread {
    _Alignas(16) thread_t *next; /* All are in one ring. */
    thread_values_t values;
    void (*body)(void *argument);
    void *argument;

    coroutine_t *coroutine;
    uint64_t *guard;      /* the start of its allocation, below the stack; NULL for the main one */
    void **stack_pointer; /* while another runs */
    mp_state_thread_t state; /* the same */
    int scheduler_locks;     /* the same: those that it took itself */

    wait_kind_t wait;
    uint64_t deadline_ns; /* 0 unless it waits */
    bool has_news;        /* Something has happened since its last wait for an event. */
    unsigned alone_calls; /* of thread_call_alone */
};

extern thread_t main_thread;

/* A thread whose stack is laid out to run `entry`, or NULL if the heap has no room. */
thread_t *stack_new_thread(size_t python_bytes, void (*entry)(void));
void stack_check_guard(const thread_t *thread);

/* The thread must not be the one that runs. */
void stack_free_thread(thread_t *thread);
