#pragma once

#include <stdint.h>

#include "posix/call.h"

/* Jumps into the program, with its stack pointer at `vector`. */
_Noreturn void gate_enter(uintptr_t entry, long *vector);
