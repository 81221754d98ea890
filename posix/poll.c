/* Waiting for any of a list of descriptors: poll() and select(). */
#include <string.h>
#include <sys/select.h>

#include "posix/clocks.h"
#include "posix/descriptors.h"
#include "posix/signals.h"
#include "runtime/events.h"

#define WORD_BITS 64

/* Looks until `look` finds something. As on Linux, `delay` is left with what remains of it. */
static long look_until(long (*look)(void *), void *list, struct timespec *delay,
                       const uint64_t *mask, size_t mask_bytes)
{
    uint64_t deadline_ns;
    if (deadline_of(CLOCK_MONOTONIC, 0, delay, &deadline_ns) < 0 ||
        signals_mask_for_call(mask, mask_bytes) < 0) {
        return -EINVAL;
    }
    if (delay != NULL && deadline_left_ns(deadline_ns) == 0) { /* Otherwise the wait does it. */
        events_serve();
    }
    long result;
    while ((result = look(list)) == 0 && (result = thread_await_event(deadline_ns)) == 0) {
    }
    if (delay != NULL) {
        *delay = timespec_of(deadline_left_ns(deadline_ns));
    }
    return result == -ETIMEDOUT ? 0 : result == -ERESTART ? -EINTR : result;
}

typedef struct {
    struct pollfd *entries;
    nfds_t count;
} poll_list_t;

static long look_at_entries(void *argument)
{
    const poll_list_t *list = argument;
    long ready_count = 0;
    for (nfds_t index = 0; index < list->count; index++) {
        struct pollfd *entry = &list->entries[index];
        file_t *file = descriptor_at(entry->fd);
        unsigned ready = file != NULL ? file_readiness(file) : entry->fd < 0 ? 0 : POLLNVAL;
        entry->revents = (short)(ready & (entry->events | POLLERR | POLLHUP | POLLNVAL));
        ready_count += entry->revents != 0;
    }
    return ready_count;
}

static long sys_ppoll(struct pollfd *entries, unsigned count, struct timespec *delay,
                      const uint64_t *mask, size_t mask_bytes)
{
    if (count > descriptors_limit) {
        return -EINVAL;
    }
    return look_until(look_at_entries, &(poll_list_t){entries, count}, delay, mask, mask_bytes);
}
SYSTEM_CALL(ppoll, sys_ppoll, 5)

enum {
    READS,
    WRITES,
    EXCEPTIONS,
    SETS
};

static const unsigned selected_by[SETS] = {
    [READS] = POLLIN | POLLHUP | POLLERR,
    [WRITES] = POLLOUT | POLLERR,
    [EXCEPTIONS] = POLLPRI,
};

typedef struct {
    int count;
    uint64_t *sets[SETS]; /* Any may be NULL. */
} select_list_t;

/* Counts those that are ready. With `strikes`, it also takes the others out of the sets. */
static long sift(const select_list_t *list, bool strikes)
{
    long ready_count = 0;
    for (int set = 0; set < SETS; set++) {
        for (int first = 0; list->sets[set] != NULL && first < list->count; first += WORD_BITS) {
            uint64_t *word = &list->sets[set][first / WORD_BITS];
            uint64_t ready = 0;
            for (uint64_t left = *word; left != 0; left &= left - 1) {
                int number = first + __builtin_ctzll(left);
                file_t *file = descriptor_at(number);
                if (number < list->count && file == NULL) {
                    return -EBADF;
                }
                if (number < list->count && (file_readiness(file) & selected_by[set])) {
                    ready |= left & -left;
                    ready_count++;
                }
            }
            *word = strikes ? ready : *word;
        }
    }
    return ready_count;
}

static long look_at_sets(void *list)
{
    return sift(list, false);
}

typedef struct {
    const uint64_t *set;
    size_t bytes;
} mask_t;

static long sys_pselect6(int count, uint64_t *reads, uint64_t *writes, uint64_t *exceptions,
                         struct timespec *delay, const mask_t *mask)
{
    if (count < 0) {
        return -EINVAL;
    }
    select_list_t list = {count, {reads, writes, exceptions}};
    mask = mask != NULL ? mask : &(const mask_t){0};
    long result = look_until(look_at_sets, &list, delay, mask->set, mask->bytes);
    return result < 0 ? result : sift(&list, true);
}
SYSTEM_CALL(pselect6, sys_pselect6, 6)
