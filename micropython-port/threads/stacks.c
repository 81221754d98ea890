/*
 * Threads' stacks, which come from Python's heap so that a program without threads has none.
 *
 * The VM's own check keeps Python out of the margin, as it does on the main stack. The collector
 * reads only the part of a stack that is in use, since the rest is full of stale pointers.
 */
#include "micropython-port/threads/thread.h"

#include "py/gc.h"

#include "lib/pd.h"
#include "micropython-port/vm.h"

#define GUARD_WORDS 32
#define GUARD_PATTERN 0x6472617567206874U
#define ALIGNMENT_BYTES 16

thread_t *stack_new_thread(size_t python_bytes, void (*entry)(void))
{
    size_t bytes = python_bytes - python_bytes % ALIGNMENT_BYTES + MICROPY_STACK_CHECK_MARGIN;
    uint64_t *guard = gc_alloc(bytes, 0);
    if (guard == NULL) {
        return NULL;
    }
    for (size_t word = 0; word < GUARD_WORDS; word++) {
        guard[word] = GUARD_PATTERN;
    }
    thread_t *thread = (thread_t *)((uint8_t *)guard + bytes) - 1;
    region_t stack = {(uint8_t *)(guard + GUARD_WORDS), 0};
    stack.bytes = (uint8_t *)thread - stack.start;
    *thread = (thread_t){.guard = guard, .coroutine = coroutine_create(stack, entry)};
    thread->stack_pointer = (void **)thread->coroutine;
    thread->state.stack_top = (char *)thread->coroutine;
    thread->state.stack_limit =
        (uint8_t *)thread->coroutine - stack.start - MICROPY_STACK_CHECK_MARGIN;
    return thread;
}

/* An overflow has corrupted the heap, so the app must end before anything else runs. */
void stack_check_guard(const thread_t *thread)
{
    for (size_t word = 0; thread->guard != NULL && word < GUARD_WORDS; word++) {
        if (thread->guard[word] != GUARD_PATTERN) {
            pd_panic("a thread overflowed its stack");
        }
    }
}

void stack_free_thread(thread_t *thread)
{
    coroutine_destroy(thread->coroutine);
    gc_free(thread->guard);
}

void threads_keep_stacks(void)
{
    for (const thread_t *thread = main_thread.next; thread != &main_thread; thread = thread->next) {
        collector_keep_unread(thread->guard);
    }
}

void threads_mark(void)
{
    thread_t *thread = &main_thread;
    do {
        gc_collect_root((void **)thread, sizeof(thread_t) / sizeof(void *));
        if (thread != thread_current()) {
            gc_collect_root(thread->stack_pointer,
                            (void **)thread->state.stack_top - thread->stack_pointer);
        }
        thread = thread->next;
    } while (thread != &main_thread);
}
