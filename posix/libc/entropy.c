/* musl's own getentropy refuses more than 256 bytes, and apps have always been given any number. */
#define _GNU_SOURCE
#include <unistd.h>

#include "syscall.h"

int getentropy(void *buffer, size_t bytes)
{
    return syscall(SYS_getrandom, buffer, bytes, 0) < 0 ? -1 : 0;
}
