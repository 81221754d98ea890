/* The table of descriptors, and the calls on it. They name no kind of file, and so link none. */
#include "posix/descriptors.h"

#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>

#include "runtime/events.h"

#define HIDDEN_MAX 64
#define FIRST_TABLE_COUNT 16
#define CHANGEABLE_FLAGS (O_APPEND | O_NONBLOCK | O_ASYNC)
#define CLOSE_RANGE_UNSHARE 2
#define CLOSE_RANGE_CLOEXEC 4

typedef struct {
    file_t *file;
    bool closes_on_exec; /* It is only kept, since there is no exec. */
} entry_t;

unsigned descriptors_limit = 2048;

static file_t *hidden[HIDDEN_MAX]; /* from DESCRIPTORS_MAX on */
static entry_t *entries;
static unsigned entry_count;
static unsigned lowest_free; /* None below it is. */

void *file_create(const file_kind_t *kind, size_t bytes)
{
    file_t *file = calloc(1, bytes);
    if (file != NULL) {
        *file = (file_t){.kind = kind, .references = 1};
    }
    return file;
}

int file_release(file_t *file)
{
    if (--file->references > 0) {
        return 0;
    }
    while (file->watchers != NULL) { /* Each takes itself off. */
        file->watchers->tell(file->watchers, POLLNVAL);
    }
    int result = file->kind->close != NULL ? file->kind->close(file) : 0;
    free(file);
    return result;
}

void file_tell_watchers(file_t *file, unsigned events)
{
    for (watcher_t *watcher = file->watchers; watcher != NULL; watcher = watcher->next) {
        watcher->tell(watcher, events);
    }
}

void file_announce(file_t *file, unsigned events)
{
    events_note();
    file_tell_watchers(file, events);
}

unsigned file_readiness(file_t *file)
{
    unsigned ready = file->kind->readiness != NULL ? file->kind->readiness(file) : POLLIN | POLLOUT;
    return ready | (ready & POLLIN ? POLLRDNORM : 0) | (ready & POLLOUT ? POLLWRNORM : 0);
}

static file_t **place_of(unsigned number)
{
    if (number < entry_count) {
        return &entries[number].file;
    }
    return number - DESCRIPTORS_MAX < HIDDEN_MAX ? &hidden[number - DESCRIPTORS_MAX] : NULL;
}

file_t *descriptor_at(int number)
{
    file_t **place = place_of(number);
    return place != NULL ? *place : NULL;
}

int descriptor_hide(int number)
{
    int index = 0;
    while (index < HIDDEN_MAX && hidden[index] != NULL) {
        index++;
    }
    if (index < HIDDEN_MAX) {
        hidden[index] = descriptor_hold(number);
    }
    descriptor_close(number);
    return index < HIDDEN_MAX ? DESCRIPTORS_MAX + index : -EMFILE;
}

file_t *descriptor_hold(int number)
{
    file_t *file = descriptor_at(number);
    if (file != NULL) {
        file->references++;
    }
    return file;
}

static bool make_room_for(unsigned number)
{
    if (number < entry_count) {
        return true;
    }
    unsigned count = MIN(MAX(2 * number, FIRST_TABLE_COUNT), DESCRIPTORS_MAX);
    entry_t *larger = realloc(entries, count * sizeof(entry_t));
    if (larger != NULL) {
        memset(larger + entry_count, 0, (count - entry_count) * sizeof(entry_t));
        entries = larger;
        entry_count = count;
    }
    return larger != NULL;
}

int descriptor_first_free(int lowest)
{
    while (descriptor_at((int)lowest_free) != NULL) {
        lowest_free++;
    }
    int number = MAX(lowest, (int)lowest_free);
    while (descriptor_at(number) != NULL) {
        number++;
    }
    return (unsigned)number < descriptors_limit ? number : -EMFILE;
}

int descriptor_add(file_t *file, int lowest, bool closes_on_exec)
{
    int number = descriptor_first_free(lowest);
    if (number < 0 || !make_room_for(number)) {
        return number < 0 ? number : -ENOMEM;
    }
    file->references++;
    entries[number] = (entry_t){file, closes_on_exec};
    return number;
}

int descriptor_open(void *created, int flags)
{
    file_t *file = created;
    if (file == NULL) {
        return -ENOMEM;
    }
    file->flags = flags & ~(O_CLOEXEC | O_CREAT | O_EXCL | O_NOCTTY | O_TRUNC);
    int number = descriptor_add(file, 0, flags & O_CLOEXEC);
    file_release(file);
    return number;
}

int descriptor_close(int number)
{
    file_t *file = descriptor_at(number);
    if (file == NULL) {
        return -EBADF;
    }
    *place_of(number) = NULL;
    lowest_free = MIN(lowest_free, (unsigned)number);
    return file_release(file);
}
SYSTEM_CALL(close, descriptor_close, 1)

static long sys_close_range(unsigned first, unsigned last, unsigned flags)
{
    if (first > last || (flags & ~(CLOSE_RANGE_UNSHARE | CLOSE_RANGE_CLOEXEC))) {
        return -EINVAL;
    }
    for (unsigned number = first; number <= last && number < entry_count; number++) {
        if (flags & CLOSE_RANGE_CLOEXEC) {
            entries[number].closes_on_exec = true;
        } else {
            descriptor_close((int)number);
        }
    }
    return 0;
}
SYSTEM_CALL(close_range, sys_close_range, 3)

void descriptors_close_all(void)
{
    sys_close_range(0, DESCRIPTORS_MAX, 0);
}

static long sys_dup(int number)
{
    file_t *file = descriptor_at(number);
    return file == NULL ? -EBADF : descriptor_add(file, 0, false);
}
SYSTEM_CALL(dup, sys_dup, 1)

static long sys_dup3(int number, int wanted, int flags)
{
    file_t *file = descriptor_at(number);
    if (number == wanted || (flags & ~O_CLOEXEC)) {
        return -EINVAL;
    }
    if (file == NULL || (unsigned)wanted >= descriptors_limit) {
        return -EBADF;
    }
    if (!make_room_for(wanted)) {
        return -ENOMEM;
    }
    file_t *replaced = entries[wanted].file;
    file->references++;
    entries[wanted] = (entry_t){file, flags & O_CLOEXEC};
    descriptor_let_go(&replaced);
    return wanted;
}
SYSTEM_CALL(dup3, sys_dup3, 3)

/* Locks keep processes apart, and there is only one. */
static long lock(const file_t *file, int command, struct flock *range)
{
    int barred = range->l_type == F_RDLCK ? O_WRONLY : O_RDONLY;
    if (range->l_type != F_RDLCK && range->l_type != F_WRLCK && range->l_type != F_UNLCK) {
        return -EINVAL;
    }
    if (command == F_GETLK || command == F_OFD_GETLK) {
        range->l_type = F_UNLCK;
    }
    return range->l_type != F_UNLCK && (file->flags & O_ACCMODE) == barred ? -EBADF : 0;
}

static long sys_flock(int number, int operation)
{
    int how = operation & ~LOCK_NB;
    if (how != LOCK_SH && how != LOCK_EX && how != LOCK_UN) {
        return -EINVAL;
    }
    return descriptor_at(number) == NULL ? -EBADF : 0;
}
SYSTEM_CALL(flock, sys_flock, 2)

static long control(file_t *file, unsigned request, void *argument, int otherwise)
{
    int result =
        file->kind->control == NULL ? -ENOTTY : file->kind->control(file, request, argument);
    return result == -ENOTTY ? otherwise : result;
}

static long sys_fcntl(int number, int command, long argument)
{
    file_t *file = descriptor_at(number);
    if (file == NULL || number >= DESCRIPTORS_MAX) {
        return -EBADF;
    }
    switch (command) {
    case F_DUPFD:
    case F_DUPFD_CLOEXEC:
        return (unsigned)argument >= descriptors_limit
                   ? -EINVAL
                   : descriptor_add(file, (int)argument, command == F_DUPFD_CLOEXEC);
    case F_GETFD:
        return entries[number].closes_on_exec ? FD_CLOEXEC : 0;
    case F_SETFD:
        entries[number].closes_on_exec = argument & FD_CLOEXEC;
        return 0;
    case F_GETFL:
        return file->flags;
    case F_SETFL:
        file->flags = (file->flags & ~CHANGEABLE_FLAGS) | ((int)argument & CHANGEABLE_FLAGS);
        return 0;
    case F_GETLK:
    case F_SETLK:
    case F_SETLKW:
    case F_OFD_GETLK:
    case F_OFD_SETLK:
    case F_OFD_SETLKW:
        return lock(file, command, (struct flock *)argument);
    case F_SETOWN:
        return 0;
    case F_GETPIPE_SZ:
    case F_SETPIPE_SZ:
        return control(file, F_GETPIPE_SZ, NULL, -EBADF);
    default:
        return -EINVAL;
    }
}
SYSTEM_CALL(fcntl, sys_fcntl, 3)

static long sys_ioctl(int number, unsigned request, int *argument)
{
    HELD file_t *file = descriptor_hold(number);
    int flag = request == FIONBIO ? O_NONBLOCK : O_ASYNC;
    if (file == NULL || number >= DESCRIPTORS_MAX) {
        return -EBADF;
    }
    switch (request) {
    case FIONBIO:
    case FIOASYNC:
        file->flags = *argument != 0 ? file->flags | flag : file->flags & ~flag;
        return 0;
    case FIOCLEX:
    case FIONCLEX:
        entries[number].closes_on_exec = request == FIOCLEX;
        return 0;
    default:
        return control(file, request, argument, -ENOTTY);
    }
}
SYSTEM_CALL(ioctl, sys_ioctl, 3)
