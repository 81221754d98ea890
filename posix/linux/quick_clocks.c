/*
 * Servers read the clock many times for each request, since on Linux that takes no call. So the
 * gate comes here first for the two usual readings, which then need only two registers saved.
 *
 * Each gives what posix/clocks.c would, and sets no flag. It leaves a reading to gate_in_full if
 * calls are traced or the thread's slice is over. No signal can have come since the last call.
 */
#include <time.h>

#include "posix/linux/gate.h"

/* Saves x2 and x3. Leaves the whole seconds since reset in x16, and the nanoseconds in x2. */
#define READ_COUNTER                                                                               \
    "ldr x16, =trace_call; cbnz x16, 2f\n"                                                         \
    "stp x2, x3, [sp, #-16]!; isb; mrs x2, cntpct_el0\n"                                           \
    "adrp x16, threads_slice_end; ldr x16, [x16, :lo12:threads_slice_end]\n"                       \
    "sub x16, x2, x16; tbz x16, #63, 1f\n"                                                         \
    "mrs x3, cntfrq_el0; udiv x16, x2, x3; msub x2, x16, x3, x2\n"                                 \
    "ldr x3, =1000000000; mul x2, x2, x3; mrs x3, cntfrq_el0; udiv x2, x2, x3\n"

#define SUCCEED "mov x0, xzr; ldp x2, x3, [sp], #16; ret\n"

// clang-format off
__asm__(".pushsection .text.quick_clocks, \"ax\"\n"
        ".balign 4\n"
        ".weak trace_call\n"
        ".global quick_clock_gettime, quick_gettimeofday\n"

        "quick_clock_gettime:\n"
        "sub w16, w0, #" TEXT_OF(CLOCK_MONOTONIC) "; cbnz w16, 2f; cbz x1, 2f\n"
        READ_COUNTER
        "stp x16, x2, [x1]\n"
        SUCCEED

        "quick_gettimeofday:\n"
        "adrp x16, clocks_fixed_offset_ns; ldr x16, [x16, :lo12:clocks_fixed_offset_ns]\n"
        "cbz x16, 2f; cbz x0, 2f; cbnz x1, 2f\n"
        READ_COUNTER
        "ldr x3, =1000000000; madd x2, x16, x3, x2\n"
        "adrp x16, clocks_fixed_offset_ns; ldr x16, [x16, :lo12:clocks_fixed_offset_ns]\n"
        "add x2, x2, x16; udiv x16, x2, x3; msub x2, x16, x3, x2\n"
        "mov x3, #1000; udiv x2, x2, x3; stp x16, x2, [x0]\n"
        SUCCEED

        "1: ldp x2, x3, [sp], #16\n"
        "2: b gate_in_full\n"
        ".ltorg\n"
        ".popsection");
// clang-format on
