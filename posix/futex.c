/* What a C library builds its mutexes and condition variables on. */
#include "posix/threads.h"

#include "posix/clocks.h"

enum {
    FUTEX_WAIT = 0,
    FUTEX_WAKE = 1,
    FUTEX_REQUEUE = 3,
    FUTEX_CMP_REQUEUE = 4,
    FUTEX_WAIT_BITSET = 9,
    FUTEX_WAKE_BITSET = 10,
    FUTEX_PRIVATE = 128,
    FUTEX_CLOCK_REALTIME = 256,
};

#define OWNER_MASK 0x3fffffffU
#define OWNER_DIED 0x40000000U
#define HAS_WAITERS 0x80000000U
#define ROBUST_LOCKS_MAX 2048

/* As the kernel has it. Each lock starts with the address of the next, in a ring through `first`.
 */
struct robust_list {
    uintptr_t first;
    long word_offset;
    uintptr_t changing; /* It is always 0 here, as no thread ends amid taking a lock. */
};

static long wait_on(const uint32_t *word, uint32_t expected, uint32_t bits, uint64_t deadline_ns)
{
    if (*word != expected) {
        return -EAGAIN;
    }
    thread_t *self = thread_running;
    self->futex = word;
    self->futex_bits = bits;
    int result = 0;
    while (self->futex != NULL && (result = thread_sleep(deadline_ns)) == 0) {
    }
    self->futex = NULL;
    return result == -ERESTART && deadline_ns != TIME_NEVER ? -EINTR : result;
}

static long requeue(const uint32_t *word, int to_wake, long to_move, const uint32_t *other)
{
    long woken = futex_wake(word, to_wake, UINT32_MAX);
    long moved = 0;
    for (thread_t *thread = thread_running->next; thread != thread_running && moved < to_move;
         thread = thread->next) {
        if (thread->futex == word) {
            thread->futex = other;
            moved++;
        }
    }
    return woken + moved;
}

/* The fourth argument is a time or a count. */
static long sys_futex(const uint32_t *word, int operation, uint32_t value,
                      const struct timespec *time, const uint32_t *other, uint32_t last)
{
    static bool is_named;
    clockid_t clock = operation & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC;
    uint64_t deadline_ns;
    int result;
    switch (operation & ~(FUTEX_PRIVATE | FUTEX_CLOCK_REALTIME)) {
    case FUTEX_WAIT:
        result = deadline_of(clock, 0, time, &deadline_ns);
        return result < 0 ? result : wait_on(word, value, UINT32_MAX, deadline_ns);
    case FUTEX_WAIT_BITSET:
        result = last == 0 ? -EINVAL : deadline_of(clock, TIMER_ABSTIME, time, &deadline_ns);
        return result < 0 ? result : wait_on(word, value, last, deadline_ns);
    case FUTEX_WAKE:
        return futex_wake(word, (int)MIN(value, INT32_MAX), UINT32_MAX);
    case FUTEX_WAKE_BITSET:
        return last == 0 ? -EINVAL : futex_wake(word, (int)MIN(value, INT32_MAX), last);
    case FUTEX_CMP_REQUEUE:
        return *word != last ? -EAGAIN : requeue(word, (int)value, (int)(long)time, other);
    case FUTEX_REQUEUE:
        return requeue(word, (int)value, (int)(long)time, other);
    default:
        return call_is_absent("a futex that inherits priority or changes a word", &is_named);
    }
}
SYSTEM_CALL(futex, sys_futex, 6)

void futex_abandon_locks(void)
{
    const struct robust_list *list = thread_running->robust_locks;
    uintptr_t lock = list->first;
    for (int count = 0; count < ROBUST_LOCKS_MAX && lock != (uintptr_t)list; count++) {
        uint32_t *word = (uint32_t *)(lock + list->word_offset);
        if ((*word & OWNER_MASK) == (uint32_t)thread_running->id) {
            *word = (*word & HAS_WAITERS) | OWNER_DIED;
            futex_wake(word, 1, UINT32_MAX);
        }
        lock = *(const uintptr_t *)lock;
    }
}

static long sys_set_robust_list(const struct robust_list *list)
{
    thread_running->robust_locks = list;
    return 0;
}
SYSTEM_CALL(set_robust_list, sys_set_robust_list, 1)

/* musl calls it only to learn that there are such lists. */
SYSTEM_CALL(get_robust_list, call_succeeds, 0)
