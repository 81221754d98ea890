/*
 * How a system call is defined and made. docs/internals/posix.md explains the layer.
 *
 * All of posix/ is compiled with musl's headers, for their constants and structures, but linked
 * with the runtime's C library. It may therefore call only what is alike in any library, such as
 * malloc and memcpy, and never uses `errno`: a failure is a negative errno.
 */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

#include "posix/interface.h"
#include "runtime/macros.h"

/* The process's id, and its user's and group's. They are not root's, so servers keep them. */
#define POSIX_ID 1000
#define PAGE_BYTES ((size_t)4096)

#define QUOTED(text) #text
#define TEXT_OF(macro) QUOTED(macro)

#define CALL_ARGUMENTS_0
#define CALL_ARGUMENTS_1 words[0]
#define CALL_ARGUMENTS_2 CALL_ARGUMENTS_1, words[1]
#define CALL_ARGUMENTS_3 CALL_ARGUMENTS_2, words[2]
#define CALL_ARGUMENTS_4 CALL_ARGUMENTS_3, words[3]
#define CALL_ARGUMENTS_5 CALL_ARGUMENTS_4, words[4]
#define CALL_ARGUMENTS_6 CALL_ARGUMENTS_5, words[5]

/*
 * Has Linux's call `name` served by a function of that many arguments. Each word is converted to
 * its parameter's type. The build looks for this macro, and the calls that lack it are absent.
 */
// clang-format off
#define SYSTEM_CALL(name, function, count)                                                         \
    long __lions_call_##name(__attribute__((unused)) const long *words)                            \
    {                                                                                              \
        _Pragma("clang diagnostic push")                                                           \
        _Pragma("clang diagnostic ignored \"-Wint-conversion\"")                                   \
        return function(CALL_ARGUMENTS_##count); /* NOLINT(bugprone-narrowing-conversions) */      \
        _Pragma("clang diagnostic pop")                                                            \
    }
// clang-format on

/* For a call that asks for what is so already, or gives advice that can be ignored. */
static inline long call_succeeds(void)
{
    return 0;
}

/* Names the call on the console unless `*is_named`, and returns -ENOSYS. */
long call_is_absent(const char *name, bool *is_named);

/* Only a program whose calls are traced has this; elsewhere it is NULL. */
__attribute__((weak)) void trace_call(long number, const long *words, long result);

/* Closes and writes out everything, and ends the PD. */
_Noreturn void posix_exit(int status);

/* Closes and writes out everything. */
void posix_wind_up(void);
