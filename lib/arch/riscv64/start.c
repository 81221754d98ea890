#include "lib/arch/common/start.h"

/* No global pointer is set, since lld makes no use of one. */
__asm__(".pushsection .entry, \"ax\"; .global _start; _start:"
        "ld sp, first_data; li t0, 4096; sub sp, sp, t0; tail start_afresh; .popsection");
