/* What the stack protector needs on a board. Under the hosted kernel the C library has it. */
#include <arch.h>

#include "lib/pd.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the compiler fixes these names
uintptr_t __stack_chk_guard;

/* No service has a source of entropy. Its zero byte stops an overrun by a string all the same. */
__attribute__((constructor, no_stack_protector)) static void choose_guard(void)
{
    __stack_chk_guard = arch_counter() * 0x9e3779b97f4a7c15 & ~0xffUL;
}

_Noreturn void __stack_chk_fail(void)
{
    pd_panic("a buffer on its stack overflowed");
}
// NOLINTEND(bugprone-reserved-identifier)
