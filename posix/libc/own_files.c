/*
 * fopen for an app that has a file system of its own, in its own open, read, write, lseek and
 * close. The build links it only into such an app, since musl's streams would pass those by.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

#include "stdio_impl.h"

static ssize_t get(void *number, char *data, size_t bytes)
{
    return read((int)(intptr_t)number, data, bytes);
}

static ssize_t put(void *number, const char *data, size_t bytes)
{
    return write((int)(intptr_t)number, data, bytes);
}

static int seek(void *number, off_t *offset, int whence)
{
    *offset = lseek((int)(intptr_t)number, *offset, whence);
    return *offset < 0 ? -1 : 0;
}

static int end(void *number)
{
    return close((int)(intptr_t)number);
}

weak FILE *fopen(const char *restrict path, const char *restrict mode)
{
    int number = open(path, __fmodeflags(mode), 0666);
    if (number < 0) {
        return NULL;
    }
    FILE *stream =
        fopencookie((void *)(intptr_t)number, mode, (cookie_io_functions_t){get, put, seek, end});
    if (stream == NULL) {
        close(number);
    }
    return stream;
}
