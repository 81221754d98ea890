/* What picolibc asks of the system beneath it. The hosted kernel has the host's C library. */
#include <arch.h>
#include <stdlib.h>
#include <unistd.h>

#include "runtime/app.h"
#include "runtime/c_heap.h"

/* The one thread's local storage. Only errno is in it, and that starts as zero. */
static _Alignas(16) uint8_t thread_storage[256];

__attribute__((constructor)) static void set_thread_pointer(void)
{
    arch_set_thread_pointer(thread_storage);
}

void *sbrk(ptrdiff_t bytes)
{
    if (c_heap_ends.low_bytes + bytes > app_config->c_heap.bytes - c_heap_ends.high_bytes) {
        return (void *)-1;
    }
    c_heap_ends.low_bytes += bytes;
    return app_config->c_heap.start + c_heap_ends.low_bytes - bytes;
}

void abort(void)
{
    pd_panic("the C library gave up");
}
