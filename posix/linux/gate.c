/* Where a program for Linux comes in, in the place of `svc #0`. It stays on its own stack. */
#include <string.h>

#include "call_names.h" /* made by the build */
#include "posix/linux/config.h"
#include "posix/linux/gate.h"
#include "posix/signals.h"

#define CLONE_THREAD 0x10000
#define CLONE_SETTLS 0x80000
#define CLONE_PARENT_SETTID 0x100000
#define CLONE_CHILD_CLEARTID 0x200000
#define CLONE_CHILD_SETTID 0x1000000
#define INSTRUCTION_BYTES 4

/* Linux keeps every register but x0. The assembly below knows this layout. */
typedef struct {
    long x[31]; /* x30 is the way back into the stub. */
    uint64_t flags;
    uint64_t thread_pointer;
    _Alignas(16) uint8_t vectors[32][16];
    uint8_t pushed_by_stub[LINUX_STUB_FRAME_BYTES];
} registers_t;
_Static_assert(offsetof(registers_t, pushed_by_stub) == 784, "the assembly has this size");

/* The runtime's C library has its errno by the same register as the program's. */
__attribute__((used)) static uint64_t own_thread_pointer;

_Noreturn void gate_return(registers_t *registers);

/* In the place of a stub's end: it goes on at the address that stands for x16 in the frame. */
void gate_divert(void);

// clang-format off
__asm__(".pushsection .gate, \"ax\"\n"
        ".balign 256\n"
        ".global linux_gate, gate_in_full\n"
        "linux_gate:\n"
        "sub w16, w8, #" TEXT_OF(SYS_clock_gettime) "; cbnz w16, 2f; b quick_clock_gettime\n"
        "2: sub w16, w8, #" TEXT_OF(SYS_gettimeofday) "; cbnz w16, 3f; b quick_gettimeofday\n"
        "gate_in_full:\n"
        "3: sub sp, sp, #784\n"
        "stp x0, x1, [sp]; stp x2, x3, [sp, #16]; stp x4, x5, [sp, #32]; stp x6, x7, [sp, #48]\n"
        "stp x8, x9, [sp, #64]; stp x10, x11, [sp, #80]; stp x12, x13, [sp, #96]\n"
        "stp x14, x15, [sp, #112]; stp x17, x18, [sp, #136]; stp x19, x20, [sp, #152]\n"
        "stp x21, x22, [sp, #168]; stp x23, x24, [sp, #184]; stp x25, x26, [sp, #200]\n"
        "stp x27, x28, [sp, #216]; stp x29, x30, [sp, #232]\n"
        "mrs x0, nzcv; mrs x1, tpidr_el0; stp x0, x1, [sp, #248]\n"
        "add x0, sp, #272\n"
        "st1 {v0.2d-v3.2d}, [x0], #64; st1 {v4.2d-v7.2d}, [x0], #64\n"
        "st1 {v8.2d-v11.2d}, [x0], #64; st1 {v12.2d-v15.2d}, [x0], #64\n"
        "st1 {v16.2d-v19.2d}, [x0], #64; st1 {v20.2d-v23.2d}, [x0], #64\n"
        "st1 {v24.2d-v27.2d}, [x0], #64; st1 {v28.2d-v31.2d}, [x0]\n"
        "adrp x0, own_thread_pointer; ldr x0, [x0, :lo12:own_thread_pointer]; msr tpidr_el0, x0\n"
        "mov x0, sp; bl serve\n"
        "1: add x0, sp, #272\n"
        "ld1 {v0.2d-v3.2d}, [x0], #64; ld1 {v4.2d-v7.2d}, [x0], #64\n"
        "ld1 {v8.2d-v11.2d}, [x0], #64; ld1 {v12.2d-v15.2d}, [x0], #64\n"
        "ld1 {v16.2d-v19.2d}, [x0], #64; ld1 {v20.2d-v23.2d}, [x0], #64\n"
        "ld1 {v24.2d-v27.2d}, [x0], #64; ld1 {v28.2d-v31.2d}, [x0]\n"
        "ldp x0, x1, [sp, #248]; msr nzcv, x0; msr tpidr_el0, x1\n"
        "ldp x0, x1, [sp]; ldp x2, x3, [sp, #16]; ldp x4, x5, [sp, #32]; ldp x6, x7, [sp, #48]\n"
        "ldp x8, x9, [sp, #64]; ldp x10, x11, [sp, #80]; ldp x12, x13, [sp, #96]\n"
        "ldp x14, x15, [sp, #112]; ldp x17, x18, [sp, #136]; ldp x29, x30, [sp, #232]\n"
        "add sp, sp, #784; ret\n"
        "gate_return:\n" /* C keeps x19 to x28 on the usual way out. */
        "mov sp, x0\n"
        "ldp x19, x20, [sp, #152]; ldp x21, x22, [sp, #168]; ldp x23, x24, [sp, #184]\n"
        "ldp x25, x26, [sp, #200]; ldp x27, x28, [sp, #216]; b 1b\n"
        "gate_divert: ldp x16, x30, [sp], #32; br x16\n"
        ".popsection");
// clang-format on

#define DECLARATION(name) system_call_t __lions_call_##name;
FOR_EACH_CALL(DECLARATION)

#define ROW(name) [SYS_##name] = __lions_call_##name,
static system_call_t *const calls[] = {FOR_EACH_CALL(ROW)};

static int run_clone(void *registers)
{
    gate_return(registers);
}

/* The new thread comes out of the same call, on its own stack and with a result of 0. */
static long start_thread(const long *words)
{
    const registers_t *parent = thread_running->registers;
    long flags = words[0];
    registers_t *child = (registers_t *)words[1] - 1;
    int *parents_copy = (int *)words[2];
    int *childs_copy = (int *)words[4];
    *child = *parent;
    child->x[0] = 0;
    child->thread_pointer = flags & CLONE_SETTLS ? (uint64_t)words[3] : parent->thread_pointer;
    int *id_to_clear = flags & CLONE_CHILD_CLEARTID ? childs_copy : NULL;
    int id = __lions_start_thread(&(thread_plan_t){run_clone, child, .id_to_clear = id_to_clear});
    if (id > 0 && (flags & CLONE_PARENT_SETTID)) {
        *parents_copy = id;
    }
    if (id > 0 && (flags & CLONE_CHILD_SETTID)) {
        *childs_copy = id;
    }
    return id;
}

static long be_unknown(const long *words)
{
    (void)words;
    static bool is_named;
    return call_is_absent("a call with a number that Linux 6.6 did not have", &is_named);
}

__attribute__((used)) static void serve(registers_t *registers)
{
    size_t number = (uint32_t)registers->x[8];
    system_call_t *call = number < ARRAY_SIZE(calls) ? calls[number] : NULL;
    if (number == SYS_clone && (registers->x[0] & CLONE_THREAD)) {
        call = start_thread;
    }
    thread_running->registers = registers;
    registers->x[0] = __lions_call(call != NULL ? call : be_unknown, (long)number, registers->x);
}

/* A stub ends by popping its frame, and then branches to the instruction after the `svc`. */
static uintptr_t after_call_site(const registers_t *registers)
{
    const int32_t *branch = (const int32_t *)registers->x[30] + 1;
    return (uintptr_t)(branch + ((int32_t)((uint32_t)*branch << 6) >> 6));
}

/* A C library cancels a thread in a call by the program counter: it reads it, or changes it. */
void gate_run_handler(signal_handler_t *handler, siginfo_t *info, ucontext_t *context,
                      bool restarts)
{
    registers_t *registers = thread_running->registers;
    uintptr_t counter = after_call_site(registers) - (restarts ? INSTRUCTION_BYTES : 0);
    memcpy(context->uc_mcontext.regs, registers->x, sizeof(registers->x));
    context->uc_mcontext.sp = (uintptr_t)(registers + 1);
    context->uc_mcontext.pc = counter;
    arch_set_thread_pointer((void *)registers->thread_pointer);
    handler(info->si_signo, info, context);
    arch_set_thread_pointer((void *)own_thread_pointer);
    thread_running->registers = registers;
    if (context->uc_mcontext.pc != counter) {
        ((uintptr_t *)registers->pushed_by_stub)[0] = context->uc_mcontext.pc;
        registers->x[30] = (long)gate_divert;
    }
}

void gate_enter(uintptr_t entry, long *vector)
{
    __asm__ volatile("mrs %0, tpidr_el0" : "=r"(own_thread_pointer));
    /* x0 would be a function for the program to call at its exit. */
    __asm__ volatile("mov sp, %0; mov x0, xzr; br %1" ::"r"(vector), "r"(entry) : "x0", "memory");
    __builtin_unreachable();
}
