/* The calls that take any descriptor. They name no kind but the console, and so link none. */
#include "posix/descriptors.h"

#include <stdarg.h>

#include "lib/timer.h"
#include "runtime/events.h"
#include "runtime/macros.h"

static descriptor_t descriptors[JOURNAL_NEWS + 1];

descriptor_t *descriptor_at(int number)
{
    bool is_open = (size_t)number < ARRAY_SIZE(descriptors) && descriptors[number].kind != NULL;
    return is_open ? &descriptors[number] : NULL;
}

descriptor_t *descriptor_or_console(int number)
{
    static descriptor_t console[FIRST_SOCKET] = {
        [STDIN_FILENO] = {&console_kind, .flags = O_RDONLY},
        [STDOUT_FILENO] = {&console_kind, .flags = O_WRONLY},
        [STDERR_FILENO] = {&console_kind, .flags = O_WRONLY},
    };
    descriptor_t *opened = descriptor_at(number);
    return opened == NULL && (size_t)number < ARRAY_SIZE(console) ? &console[number] : opened;
}

int descriptor_set(int number, descriptor_t descriptor)
{
    descriptors[number] = descriptor;
    return number;
}

bool descriptor_waits(const descriptor_t *descriptor, ssize_t result, int flags)
{
    if (result != -EAGAIN) {
        return false;
    }
    if ((descriptor->flags & O_NONBLOCK) || (flags & MSG_DONTWAIT)) {
        events_serve(); /* For a caller who does nothing but try again. */
        return false;
    }
    events_wait_for_new(TIME_NEVER);
    return true;
}

ssize_t descriptor_read(descriptor_t *descriptor, const transfer_t *transfer)
{
    if (descriptor == NULL || (descriptor->flags & O_ACCMODE) == O_WRONLY) {
        return -EBADF;
    }
    ssize_t result;
    do {
        result = descriptor->kind->read(descriptor, transfer);
    } while (descriptor_waits(descriptor, result, transfer->flags));
    return result;
}

ssize_t descriptor_write(descriptor_t *descriptor, transfer_t transfer)
{
    if (descriptor == NULL || (descriptor->flags & O_ACCMODE) == O_RDONLY) {
        return -EBADF;
    }
    ssize_t sent = 0;
    ssize_t result;
    do {
        result = descriptor->kind->write(descriptor, &transfer);
        if (result > 0) {
            sent += result;
            transfer.data = (uint8_t *)transfer.data + result;
            transfer.bytes -= result;
        }
    } while ((result > 0 && transfer.bytes > 0) ||
             descriptor_waits(descriptor, result, transfer.flags));
    return sent > 0 ? sent : result;
}

off_t descriptor_seek(descriptor_t *descriptor, off_t offset, int whence)
{
    if (descriptor == NULL || descriptor->kind->seek == NULL) {
        return descriptor == NULL ? -EBADF : -ESPIPE;
    }
    return descriptor->kind->seek(descriptor, offset, whence);
}

ssize_t with_errno(ssize_t result)
{
    if (result >= 0) {
        return result;
    }
    errno = (int)-result;
    return -1;
}

ssize_t posix_read(int number, void *data, size_t bytes)
{
    const transfer_t transfer = {.data = data, .bytes = bytes};
    return with_errno(descriptor_read(descriptor_or_console(number), &transfer));
}

ssize_t posix_write(int number, const void *data, size_t bytes)
{
    const transfer_t transfer = {.data = (void *)data, .bytes = bytes};
    return with_errno(descriptor_write(descriptor_or_console(number), transfer));
}

REPLACEABLE off_t lseek(int number, off_t offset, int whence)
{
    return with_errno(descriptor_seek(descriptor_or_console(number), offset, whence));
}

int posix_close_any(int number)
{
    descriptor_t *descriptor = descriptor_at(number);
    if (descriptor == NULL) {
        return (int)with_errno(-EBADF);
    }
    int result = descriptor->kind->close != NULL ? descriptor->kind->close(descriptor) : 0;
    *descriptor = (descriptor_t){0};
    return (int)with_errno(result);
}

void descriptors_close_all(void)
{
    for (int number = 0; number < (int)ARRAY_SIZE(descriptors); number++) {
        if (descriptor_at(number) != NULL) {
            posix_close_any(number);
        }
    }
}

int posix_fcntl(int number, int command, ...)
{
    descriptor_t *descriptor = descriptor_at(number);
    if (descriptor == NULL || (command != F_GETFL && command != F_SETFL)) {
        return (int)with_errno(descriptor == NULL ? -EBADF : -EINVAL);
    }
    if (command == F_GETFL) {
        return descriptor->flags;
    }
    va_list rest;
    va_start(rest, command);
    descriptor->flags = (descriptor->flags & ~O_NONBLOCK) | (va_arg(rest, int) & O_NONBLOCK);
    va_end(rest);
    return 0;
}

static unsigned readiness(int number)
{
    descriptor_t *descriptor = descriptor_or_console(number);
    if (descriptor == NULL) {
        return number < 0 ? 0 : POLLNVAL;
    }
    return descriptor->kind->readiness(descriptor);
}

int posix_poll(struct pollfd *entries, nfds_t count, int timeout_ms)
{
    uint64_t deadline_ns = timeout_ms < 0 ? TIME_NEVER : timer_now_ns() + timeout_ms * NS_PER_MS;
    events_serve();
    for (;;) {
        int ready = 0;
        for (struct pollfd *entry = entries; entry < entries + count; entry++) {
            unsigned wanted = entry->events | POLLERR | POLLHUP | POLLNVAL;
            entry->revents = (short)(readiness(entry->fd) & wanted);
            ready += entry->revents != 0;
        }
        if (ready > 0 || (timeout_ms >= 0 && timer_now_ns() >= deadline_ns)) {
            return ready;
        }
        events_wait_for_new(deadline_ns);
    }
}
