/* What a program finds on its stack when it starts. */
#pragma once

#include <elf.h>

#include "posix/call.h"

/* Texts one after another, each with its NUL. */
typedef struct {
    const char *start;
    size_t bytes;
} texts_t;

/* An entry of the app's bundle, or no texts if there is none. */
texts_t texts_in_bundle(const char *entry);

typedef struct {
    texts_t arguments;
    texts_t environment[3]; /* Of two variables with one name, the first stands. */
    const Elf64_auxv_t *facts;
    size_t fact_count;
    void (*enter)(long *vector); /* It never returns. */
} launch_t;

/* Readies the runtime, and descriptors 0 to 2. */
void posix_init(bool reads_lines);

/* Lays out argc, argv, the environment and the facts as Linux does, and enters the program. */
_Noreturn void posix_launch(const launch_t *launch);
