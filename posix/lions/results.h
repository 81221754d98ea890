/* The calls of lions.h are the app's own to make, so they fail as its C library's do. */
#pragma once

#include "posix/call.h"
#include "posix/include/lions.h"

/* Turns a negative errno into -1 and the app's errno. */
static inline int with_errno(int result)
{
    if (result >= 0) {
        return result;
    }
    *__lions_errno() = -result;
    return -1;
}
