/*
 * The pages of the app's heap. Maps take them from the top, and brk or malloc from the bottom. They
 * are all present and writable from the start, since a PD cannot change its own address space.
 */
#pragma once

#include "posix/call.h"

static inline size_t pages_round_up(size_t bytes)
{
    return (bytes + PAGE_BYTES - 1) & ~(PAGE_BYTES - 1);
}

/* Sizes are of whole pages. What is taken is not cleared. NULL if there is no such room. */
uint8_t *pages_take(size_t bytes);

/* Whether the range lies where maps may. The calls after it take only such a range. */
bool pages_hold(const uint8_t *start, size_t bytes);

size_t pages_taken_bytes(const uint8_t *start, size_t bytes);
void pages_mark(const uint8_t *start, size_t bytes, bool is_taken);

/* Notes that MADV_DONTNEED must not clear these pages, until they are next marked. */
void pages_preserve(const uint8_t *start, size_t bytes);
bool page_is_preserved(const uint8_t *start);

size_t pages_free_bytes(void);
