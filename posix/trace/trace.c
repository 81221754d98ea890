/* Prints each system call when it has ended, with its arguments and its result. */
#include "posix/call.h"

#include <stdio.h>

#include "call_lists.h" /* The build makes these two. */
#include "call_names.h"
#include "posix/console.h"
#include "posix/threads.h"
#include "runtime/error_text.h"

#define PATH_BYTES_SHOWN 120
#define SMALL_NUMBER_MAX 0xfffff /* A larger one is likely to be an address. */
#define ERRNO_MAX 4095

#define NAME_ROW(name) [SYS_##name] = #name,
static const char *const names[] = {FOR_EACH_CALL(NAME_ROW)};

#define COUNT_ROW(name, count) [SYS_##name] = (count),
static const uint8_t counts[ARRAY_SIZE(names)] = {FOR_EACH_SERVED_CALL(COUNT_ROW)};

/* A bit for each argument that is a path. */
static const uint8_t paths[ARRAY_SIZE(names)] = {
    [SYS_chdir] = 1,      [SYS_truncate] = 1,  [SYS_statfs] = 1,     [SYS_openat] = 2,
    [SYS_newfstatat] = 2, [SYS_statx] = 2,     [SYS_faccessat] = 2,  [SYS_faccessat2] = 2,
    [SYS_mkdirat] = 2,    [SYS_unlinkat] = 2,  [SYS_readlinkat] = 2, [SYS_fchmodat] = 2,
    [SYS_fchownat] = 2,   [SYS_utimensat] = 2, [SYS_renameat] = 10,  [SYS_renameat2] = 10,
};

typedef struct {
    char text[512];
    size_t bytes;
} line_t;

#define ADD(line, ...)                                                                             \
    ((line)->bytes +=                                                                              \
     snprintf((line)->text + (line)->bytes, sizeof((line)->text) - (line)->bytes, __VA_ARGS__))

static void add_path(line_t *line, const char *path)
{
    ADD(line, "\"");
    for (size_t index = 0; path[index] != '\0' && index < PATH_BYTES_SHOWN; index++) {
        ADD(line, "%c", (uint8_t)path[index] < ' ' ? '?' : path[index]);
    }
    ADD(line, "\"");
}

/* A program passes a negative int with either value in the register's upper half. */
static void add_number(line_t *line, long word)
{
    long number = word == (long)(uint32_t)word && (int)word >= -ERRNO_MAX ? (int)word : word;
    ADD(line, number >= -ERRNO_MAX && number <= SMALL_NUMBER_MAX ? "%ld" : "%#lx", number);
}

void trace_call(long number, const long *words, long result)
{
    if ((size_t)number >= ARRAY_SIZE(names) || names[number] == NULL) {
        return;
    }
    line_t line = {0};
    ADD(&line, "[%d] %s(", thread_running->id, names[number]);
    for (unsigned index = 0; index < counts[number]; index++) {
        ADD(&line, "%s", index > 0 ? ", " : "");
        if ((paths[number] >> index & 1) && words[index] != 0) {
            add_path(&line, (const char *)words[index]);
        } else {
            add_number(&line, words[index]);
        }
    }
    ADD(&line, ") = ");
    add_number(&line, result);
    const char *error = result < 0 ? error_text_if_known((int)-result) : NULL;
    if (error != NULL) {
        ADD(&line, " (%s)", error);
    }
    console_remark((const char *[]){line.text, NULL});
}
