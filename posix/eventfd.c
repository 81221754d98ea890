/* A counter as a descriptor. */
#include <string.h>
#include <sys/eventfd.h>

#include "posix/descriptors.h"

#define COUNT_MAX (UINT64_MAX - 1)

typedef struct {
    file_t file;
    uint64_t count;
    bool is_semaphore;
} counter_t;

static ssize_t take(file_t *file, transfer_t *transfer)
{
    counter_t *counter = (counter_t *)file;
    uint64_t taken = counter->is_semaphore ? 1 : counter->count;
    if (transfer->bytes < sizeof(taken) || counter->count == 0) {
        return transfer->bytes < sizeof(taken) ? -EINVAL : -EAGAIN;
    }
    memcpy(transfer->data, &taken, sizeof(taken));
    counter->count -= taken;
    file_announce(file, POLLOUT);
    return sizeof(taken);
}

static ssize_t add(file_t *file, transfer_t *transfer)
{
    counter_t *counter = (counter_t *)file;
    uint64_t added;
    if (transfer->bytes != sizeof(added)) {
        return -EINVAL;
    }
    memcpy(&added, transfer->data, sizeof(added));
    if (added > COUNT_MAX - counter->count) {
        return added > COUNT_MAX ? -EINVAL : -EAGAIN;
    }
    counter->count += added;
    file_announce(file, POLLIN);
    return sizeof(added);
}

static unsigned readiness(file_t *file)
{
    uint64_t count = ((counter_t *)file)->count;
    return (count > 0 ? POLLIN : 0) | (count < COUNT_MAX ? POLLOUT : 0);
}

static const file_kind_t counter_kind = {
    .announces = true,
    .read = take,
    .write = add,
    .readiness = readiness,
};

static long sys_eventfd2(unsigned count, int flags)
{
    if (flags & ~(EFD_SEMAPHORE | EFD_NONBLOCK | EFD_CLOEXEC)) {
        return -EINVAL;
    }
    counter_t *counter = file_create(&counter_kind, sizeof(counter_t));
    if (counter != NULL) {
        counter->count = count;
        counter->is_semaphore = flags & EFD_SEMAPHORE;
    }
    return descriptor_open(counter, O_RDWR | (flags & ~EFD_SEMAPHORE));
}
SYSTEM_CALL(eventfd2, sys_eventfd2, 2)
