/* How musl finds the running thread, on every processor. */
#pragma once

#include "posix/interface.h"

static inline uintptr_t __get_tp(void)
{
    return __lions_thread_pointer;
}
