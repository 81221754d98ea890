/* A signal that would be a fault on seL4 is reported as one. */
#include <microkit.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <ucontext.h>
#include <unistd.h>

#include "hosted/runtime/launcher_link.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the linker and the sanitizers fix these names
extern char __executable_start[];

/* MicroPython's collector scans the stack, so locals must stay on it; and a PD never frees. */
const char *__asan_default_options(void)
{
    return "detect_stack_use_after_return=0:detect_leaks=0";
}
// NOLINTEND(bugprone-reserved-identifier)

static uintptr_t faulting_instruction(const ucontext_t *context)
{
#ifdef __x86_64__
    return context->uc_mcontext.gregs[REG_RIP];
#else
    return context->uc_mcontext.pc;
#endif
}

static void report(int number, siginfo_t *details, void *context)
{
    bool memory = number == SIGSEGV || number == SIGBUS;
    launcher_request(REQUEST_FAULT, memory ? seL4_Fault_VMFault : seL4_Fault_UserException,
                     faulting_instruction(context) - (uintptr_t)__executable_start,
                     (uintptr_t)details->si_addr);
    _exit(EXIT_FAILURE);
}

void catch_faults(void)
{
    static char stack[65536];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof(stack)}, NULL);
    struct sigaction action = {.sa_sigaction = report, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    const int numbers[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};
    for (unsigned index = 0; index < sizeof(numbers) / sizeof(*numbers); index++) {
        sigaction(numbers[index], &action, NULL);
    }
}
