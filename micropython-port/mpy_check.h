/*
 * Checks a .mpy file before MicroPython's loader, which believes all that it reads, sees it.
 *
 * After this the load is safe. Running it is too, unless the damage made one valid instruction of
 * another: the format has no checksum, and what instructions do to the stack is not followed.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Raises ValueError. A header that the loader will refuse is left for the loader's own words. */
void mpy_check(const uint8_t *file, size_t bytes);
