/* malloc, from the heap that the runtime uses too. An app may define its own. */
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "posix/interface.h"

static void *or_errno(void *memory)
{
    if (memory == NULL) {
        errno = ENOMEM;
    }
    return memory;
}

void *__libc_malloc(size_t bytes)
{
    return or_errno(__lions_allocate(0, bytes));
}
weak_alias(__libc_malloc, malloc);

void *__libc_calloc(size_t count, size_t each_bytes)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, each_bytes, &bytes)) {
        return or_errno(NULL);
    }
    void *memory = __libc_malloc(bytes);
    return memory != NULL ? memset(memory, 0, bytes) : NULL;
}
weak_alias(__libc_calloc, calloc);

void *__libc_realloc(void *memory, size_t bytes)
{
    return or_errno(__lions_reallocate(memory, bytes));
}
weak_alias(__libc_realloc, realloc);

void __libc_free(void *memory)
{
    __lions_free(memory);
}
weak_alias(__libc_free, free);

weak void *aligned_alloc(size_t alignment, size_t bytes)
{
    if ((alignment & (alignment - 1)) != 0) {
        errno = EINVAL;
        return NULL;
    }
    return or_errno(__lions_allocate(alignment, bytes));
}

weak size_t malloc_usable_size(void *memory)
{
    return memory != NULL ? __lions_usable_bytes(memory) : 0;
}
