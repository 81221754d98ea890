#include <stdint.h>

/* What the calling convention has a callee keep. */
typedef struct {
    _Alignas(16) uint64_t s0_to_s11[12];
    uint64_t fs0_to_fs11[12];
    void (*link)(void);
} saved_registers_t;

#include "lib/arch/common/coroutine.h"

#define FOR_EACH_SAVED ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11\n"

__attribute__((naked, noinline)) static void swap(__attribute__((unused)) coroutine_t *coroutine)
{
    __asm__("addi sp, sp, -208\n"
            "sd ra, 192(sp)\n" FOR_EACH_SAVED "sd s\\n, 8 * \\n(sp)\n"
            "fsd fs\\n, 96 + 8 * \\n(sp)\n"
            ".endr\n"
            "ld t0, (a0)\n"
            "sd sp, (a0)\n"
            "mv sp, t0\n" FOR_EACH_SAVED "ld s\\n, 8 * \\n(sp)\n"
            "fld fs\\n, 96 + 8 * \\n(sp)\n"
            ".endr\n"
            "ld ra, 192(sp)\n"
            "addi sp, sp, 208\n"
            "ret");
}
