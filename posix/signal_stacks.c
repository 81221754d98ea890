/* The further stack that a thread may have for its handlers: sigaltstack(). */
#include "posix/signals.h"

#define STACK_BYTES_MIN 2048 /* the least that Linux takes on any processor */

/* The frame pointer keeps the way back, so that a walk of the frames passes through. */
__attribute__((naked, noinline)) static void call_from(__attribute__((unused)) void *argument,
                                                       __attribute__((unused)) void (*run)(void *),
                                                       __attribute__((unused)) uintptr_t top)
{
#if defined(__aarch64__)
    __asm__("stp x29, x30, [sp, #-16]!; mov x29, sp\n"
            "mov sp, x2; blr x1\n"
            "mov sp, x29; ldp x29, x30, [sp], #16; ret");
#elif defined(__riscv)
    __asm__("addi sp, sp, -16; sd ra, 8(sp); sd s0, (sp); addi s0, sp, 16\n"
            "mv sp, a2; jalr a1\n"
            "mv sp, s0; ld ra, -8(sp); ld s0, -16(sp); ret");
#else
    __asm__("push %rbp; mov %rsp, %rbp\n"
            "mov %rdx, %rsp; call *%rsi\n"
            "leave; ret");
#endif
}

static stack_t present_state(void)
{
    region_t stack = thread_running->signal_stack;
    bool is_in_use = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)stack.start < stack.bytes;
    int flags = stack.bytes == 0 ? SS_DISABLE : is_in_use ? SS_ONSTACK : 0;
    return (stack_t){.ss_sp = stack.start, .ss_flags = flags, .ss_size = stack.bytes};
}

void signal_stack_run(void (*run)(void *), void *argument)
{
    stack_t stack = present_state();
    if (stack.ss_flags == 0) {
        call_from(argument, run, ((uintptr_t)stack.ss_sp + stack.ss_size) / 16 * 16);
    } else {
        run(argument);
    }
}

static long sys_sigaltstack(const stack_t *wanted, stack_t *old)
{
    stack_t before = present_state();
    if (wanted != NULL) {
        bool disables = wanted->ss_flags & SS_DISABLE;
        if (before.ss_flags == SS_ONSTACK || (!disables && wanted->ss_size < STACK_BYTES_MIN)) {
            return before.ss_flags == SS_ONSTACK ? -EPERM : -ENOMEM;
        }
        thread_running->signal_stack =
            disables ? (region_t){0} : (region_t){wanted->ss_sp, wanted->ss_size};
    }
    if (old != NULL) {
        *old = before;
    }
    return 0;
}
SYSTEM_CALL(sigaltstack, sys_sigaltstack, 2)
