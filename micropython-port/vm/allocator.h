/* Allocation in the collector's heap. py/gc.c still marks and sweeps it. */
#pragma once

/* After a collection, or with a new heap, any block may be free. */
void allocator_rewind(void);
