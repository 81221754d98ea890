#include "lib/arch/common/start.h"

__asm__(".pushsection .entry, \"ax\"; .global _start; _start:"
        "ldr x0, =first_data; ldr x0, [x0]; sub sp, x0, #4096; b start_afresh; .popsection");
