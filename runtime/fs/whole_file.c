#include "runtime/fs/whole_file.h"

#include <stdlib.h>

#include "runtime/macros.h"

typedef struct {
    handle_t *handle;
    void *data;
    size_t bytes;
} whole_t;

static ssize_t run_read(void *argument)
{
    const whole_t *whole = argument;
    handle_t *handle = whole->handle;
    ssize_t result = -ENOMEM;
    if (whole->data != NULL) {
        result = handle_read(handle, &handle->position, whole->data, whole->bytes);
    }
    handle_close(handle);
    return result;
}

ssize_t whole_file_read(handle_t *handle, size_t bytes_max, char **data)
{
    size_t bytes = MIN(handle->node->bytes, bytes_max);
    *data = malloc(bytes + 1);
    ssize_t result =
        worker_call(handle->volume->worker, run_read, &(whole_t){handle, *data, bytes});
    if (result < 0) {
        free(*data);
    }
    return result;
}

static ssize_t run_write(void *argument)
{
    const whole_t *whole = argument;
    handle_t *handle = whole->handle;
    ssize_t result = handle_write(handle, &handle->position, whole->data, whole->bytes);
    int closing = handle_close(handle);
    return result < 0 ? result : closing;
}

int whole_file_write(handle_t *handle, const void *data, size_t bytes)
{
    whole_t whole = {handle, (void *)data, bytes};
    return (int)worker_call(handle->volume->worker, run_write, &whole);
}
