/* Coroutines for Linux, with each switch of stack made known to AddressSanitizer. */
#include "lib/coroutine.h"

#include <ucontext.h>

#if __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#include <sanitizer/common_interface_defs.h>
#define FORGET_FRAMES(stack) __asan_unpoison_memory_region((stack).start, (stack).bytes)
#define BEFORE_SWITCH(start, bytes) __sanitizer_start_switch_fiber(&unused, start, bytes)
#define AFTER_SWITCH(start, bytes) __sanitizer_finish_switch_fiber(NULL, start, bytes)
static void *unused;
#else
#define FORGET_FRAMES(stack) (void)(stack)
#define BEFORE_SWITCH(start, bytes)
#define AFTER_SWITCH(start, bytes)
#endif

struct coroutine {
    ucontext_t own;
    ucontext_t resumer;
    void (*entry)(void);
    region_t stack;
    const void *resumer_stack;
    size_t resumer_stack_bytes;
};

static coroutine_t *resumed;

static void start(void)
{
    AFTER_SWITCH(&resumed->resumer_stack, &resumed->resumer_stack_bytes);
    resumed->entry();
}

coroutine_t *coroutine_create(region_t stack, void (*entry)(void))
{
    coroutine_t *coroutine = (coroutine_t *)(stack.start + stack.bytes) - 1;
    coroutine->entry = entry;
    coroutine->stack = (region_t){stack.start, stack.bytes - sizeof(coroutine_t)};
    getcontext(&coroutine->own);
    coroutine->own.uc_stack = (stack_t){.ss_sp = stack.start, .ss_size = coroutine->stack.bytes};
    makecontext(&coroutine->own, start, 0);
    return coroutine;
}

void coroutine_destroy(coroutine_t *coroutine)
{
    FORGET_FRAMES(coroutine->stack);
}

/* Not swapcontext, which AddressSanitizer answers by forgetting all it knew of the stack. */
static void jump(ucontext_t *from, const ucontext_t *to)
{
    volatile bool back = false;
    getcontext(from);
    if (!back) {
        back = true;
        setcontext(to);
    }
}

void coroutine_resume(coroutine_t *coroutine)
{
    resumed = coroutine;
    BEFORE_SWITCH(coroutine->stack.start, coroutine->stack.bytes);
    jump(&coroutine->resumer, &coroutine->own);
    AFTER_SWITCH(NULL, NULL);
}

void coroutine_yield(coroutine_t *self)
{
    BEFORE_SWITCH(self->resumer_stack, self->resumer_stack_bytes);
    jump(&self->own, &self->resumer);
    AFTER_SWITCH(&self->resumer_stack, &self->resumer_stack_bytes);
}
