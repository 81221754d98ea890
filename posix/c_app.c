/* The start of an app in C, and its heap. linux/loader.c has the start of a program for Linux. */
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "posix/start.h"
#include "runtime/app.h"
#include "runtime/environment.h"
#include "runtime/events.h"

void app_run(void)
{
    posix_init(false);
    posix_launch(&(launch_t){
        .arguments = {app_config->name, strlen(app_config->name) + 1},
        .environment = {texts_in_bundle(ENVIRONMENT_ENTRY)},
        .enter = __lions_start,
    });
}

void *__lions_allocate(size_t alignment, size_t bytes)
{
    bytes = MAX(bytes, 1); /* As on Linux, only a failure gives NULL. */
    return alignment == 0 ? malloc(bytes) : memalign(alignment, bytes);
}

void *__lions_reallocate(void *memory, size_t bytes)
{
    return realloc(memory, bytes);
}

void __lions_free(void *memory)
{
    free(memory);
}

size_t __lions_usable_bytes(void *memory)
{
    return malloc_usable_size(memory);
}
