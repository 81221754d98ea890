#pragma once

#include <stdint.h>

/* A constant, as text for the assembler. */
#define QUOTED(text) #text
#define TEXT_OF(macro) QUOTED(macro)

/* Jumps into the program, with its stack pointer at `vector`. */
_Noreturn void gate_enter(uintptr_t entry, long *vector);
