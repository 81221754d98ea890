/*
 * Signals. They come only from the program itself, its timers, its pipes and its console, and a
 * handler runs only as a system call ends. A set is one word, as the kernel's is.
 */
#pragma once

#include <signal.h>

#include "posix/threads.h"

#define SIGNALS_MAX 64
#define SIGNAL_BIT(number) (UINT64_C(1) << ((number) - 1))

extern uint64_t signals_pending; /* for whichever thread takes them */

static inline bool signals_are_due(void)
{
    return ((signals_pending | thread_running->pending) & ~thread_running->blocked) != 0;
}

/* To one thread, or with NULL to any. It never waits. `code` is such as SI_USER. */
void signal_send(thread_t *thread, int number, int code, union sigval value);

/* Whether the signal that a timer sent with this value has yet to be taken. */
bool signal_of_timer_is_pending(int number, union sigval value);

/* Takes the lowest pending signal of the set, and returns its number or 0. */
int signal_take(uint64_t set, siginfo_t *info);

/* Runs the handlers that are due. Returns whether an interrupted call should start again. */
bool signals_deliver(bool has_interrupted);

/* Blocks these in the place of the usual ones, until the call ends. `set` may be NULL. */
int signals_mask_for_call(const uint64_t *set, size_t set_bytes);

/*
 * Calls `run` on the thread's stack for signals, if it has one and is not there already. Only a
 * program that calls sigaltstack has this; elsewhere it is NULL.
 */
__attribute__((weak)) void signal_stack_run(void (*run)(void *), void *argument);

typedef void signal_handler_t(int number, siginfo_t *info, void *context);

/* Only the layer beneath a program for Linux has this; elsewhere it is NULL. */
__attribute__((weak)) void gate_run_handler(signal_handler_t *handler, siginfo_t *info,
                                            ucontext_t *context, bool restarts);
