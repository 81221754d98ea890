#include "runtime/c_heap.h"

heap_ends_t c_heap_ends;
