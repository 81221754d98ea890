#include <stdint.h>

/* What the procedure call standard has a callee keep. */
typedef struct {
    uint64_t x19_to_x29[11];
    void (*link)(void);
    uint64_t d8_to_d15[8];
} saved_registers_t;

#include "lib/arch/common/coroutine.h"

__attribute__((naked, noinline)) static void swap(__attribute__((unused)) coroutine_t *coroutine)
{
    __asm__("stp x19, x20, [sp, #-160]!\n"
            "stp x21, x22, [sp, #16]\n"
            "stp x23, x24, [sp, #32]\n"
            "stp x25, x26, [sp, #48]\n"
            "stp x27, x28, [sp, #64]\n"
            "stp x29, x30, [sp, #80]\n"
            "stp d8, d9, [sp, #96]\n"
            "stp d10, d11, [sp, #112]\n"
            "stp d12, d13, [sp, #128]\n"
            "stp d14, d15, [sp, #144]\n"
            "ldr x1, [x0]\n"
            "mov x2, sp\n"
            "str x2, [x0]\n"
            "mov sp, x1\n"
            "ldp d14, d15, [sp, #144]\n"
            "ldp d12, d13, [sp, #128]\n"
            "ldp d10, d11, [sp, #112]\n"
            "ldp d8, d9, [sp, #96]\n"
            "ldp x29, x30, [sp, #80]\n"
            "ldp x27, x28, [sp, #64]\n"
            "ldp x25, x26, [sp, #48]\n"
            "ldp x23, x24, [sp, #32]\n"
            "ldp x21, x22, [sp, #16]\n"
            "ldp x19, x20, [sp], #160\n"
            "ret");
}
