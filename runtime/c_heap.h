/* How much of the C heap is in use: from its start by malloc, and from its end by memory maps. */
#pragma once

#include <stddef.h>

typedef struct {
    size_t low_bytes, high_bytes;
} heap_ends_t;

extern heap_ends_t c_heap_ends;
