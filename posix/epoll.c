/*
 * epoll. A wait looks only at its candidates: the files that have announced a change, those that
 * were ready last time, and those that could become ready without a word.
 */
#include <stdlib.h>
#include <sys/epoll.h>

#include "posix/clocks.h"
#include "posix/descriptors.h"
#include "posix/signals.h"
#include "runtime/events.h"

#define NESTING_MAX 5
#define ALWAYS_WANTED (EPOLLERR | EPOLLHUP)
#define MODES (EPOLLET | EPOLLONESHOT | EPOLLEXCLUSIVE | EPOLLWAKEUP)

typedef struct link {
    struct link *next, *previous; /* in a ring, or both itself */
} link_t;

typedef struct {
    file_t file;
    link_t all, candidates;
} epoll_t;

typedef struct {
    watcher_t watcher;
    link_t among_all, among_candidates;
    epoll_t *epoll;
    file_t *file;
    int number;
    uint32_t wanted; /* 0 once its one shot is spent */
    uint32_t seen;   /* what has been reported of an edge, and has had no news since */
    epoll_data_t data;
} interest_t;

#define INTEREST_AT(link, member) ((interest_t *)((uint8_t *)(link) - offsetof(interest_t, member)))

static const file_kind_t epoll_kind;

static void make_lone(link_t *link)
{
    *link = (link_t){link, link};
}

static void unlink_from_ring(link_t *link)
{
    link->next->previous = link->previous;
    link->previous->next = link->next;
    make_lone(link);
}

static void append(link_t *ring, link_t *link)
{
    *link = (link_t){ring, ring->previous};
    ring->previous->next = link;
    ring->previous = link;
}

static void propose(interest_t *interest)
{
    if (interest->among_candidates.next == &interest->among_candidates) {
        append(&interest->epoll->candidates, &interest->among_candidates);
    }
}

static void forget(interest_t *interest)
{
    watcher_t **link = &interest->file->watchers;
    while (*link != &interest->watcher) {
        link = &(*link)->next;
    }
    *link = interest->watcher.next;
    unlink_from_ring(&interest->among_all);
    unlink_from_ring(&interest->among_candidates);
    free(interest);
}

static void hear(watcher_t *watcher, unsigned events)
{
    interest_t *interest = (interest_t *)watcher;
    if (events == POLLNVAL) {
        forget(interest);
    } else if (events & interest->wanted) {
        /* As on Linux, something new to read has all that is ready reported again. */
        interest->seen = events & POLLIN ? 0 : interest->seen & ~events;
        propose(interest);
        file_tell_watchers(&interest->epoll->file, POLLIN);
    }
}

static uint32_t ready_now(interest_t *interest)
{
    uint32_t ready = file_readiness(interest->file) & interest->wanted & ~MODES;
    interest->seen &= ready;
    return ready;
}

/* Room to write can come of another socket's doing, so no kind promises to announce it. */
static bool may_change_unannounced(const interest_t *interest, uint32_t ready)
{
    return !interest->file->kind->announces || (interest->wanted & ~ready & EPOLLOUT);
}

/* Those that stay go to the back, so that each has its turn when there is not room for all. */
static int collect(epoll_t *epoll, struct epoll_event *events, int room)
{
    int count = 0;
    link_t end;
    append(&epoll->candidates, &end);
    while (count < room && epoll->candidates.next != &end) {
        interest_t *interest = INTEREST_AT(epoll->candidates.next, among_candidates);
        uint32_t ready = ready_now(interest);
        unlink_from_ring(&interest->among_candidates);
        if (ready & ~interest->seen) {
            events[count++] = (struct epoll_event){ready, interest->data};
            interest->seen = interest->wanted & EPOLLET ? ready : 0;
            interest->wanted = interest->wanted & EPOLLONESHOT ? 0 : interest->wanted;
        }
        if (interest->wanted != 0 &&
            ((ready & ~interest->seen) || may_change_unannounced(interest, ready))) {
            propose(interest);
        }
    }
    unlink_from_ring(&end);
    return count;
}

static unsigned readiness(file_t *file)
{
    link_t *ring = &((epoll_t *)file)->candidates;
    for (link_t *link = ring->next; link != ring; link = link->next) {
        interest_t *interest = INTEREST_AT(link, among_candidates);
        uint32_t ready = ready_now(interest);
        if (ready & ~interest->seen) {
            return POLLIN;
        }
    }
    return 0;
}

static int close_epoll(file_t *file)
{
    link_t *ring = &((epoll_t *)file)->all;
    for (link_t *link = ring->next, *next; link != ring; link = next) {
        next = link->next;
        forget(INTEREST_AT(link, among_all));
    }
    return 0;
}

static const file_kind_t epoll_kind = {.readiness = readiness, .close = close_epoll};

static long sys_epoll_create1(int flags)
{
    if (flags & ~EPOLL_CLOEXEC) {
        return -EINVAL;
    }
    epoll_t *epoll = file_create(&epoll_kind, sizeof(epoll_t));
    if (epoll != NULL) {
        make_lone(&epoll->all);
        make_lone(&epoll->candidates);
    }
    return descriptor_open(epoll, O_RDWR | flags);
}
SYSTEM_CALL(epoll_create1, sys_epoll_create1, 1)

/* Whether `outer` is, or watches, `inner`. Too deep a nest counts as well. */
static bool encloses(const file_t *outer, const file_t *inner, int depth)
{
    bool is_found = outer == inner || depth == NESTING_MAX;
    for (const watcher_t *each = inner->watchers; each != NULL && !is_found; each = each->next) {
        is_found = encloses(outer, &((const interest_t *)each)->epoll->file, depth + 1);
    }
    return is_found;
}

static interest_t *find(const epoll_t *epoll, const file_t *file, int number)
{
    interest_t *interest = (interest_t *)file->watchers;
    while (interest != NULL && (interest->epoll != epoll || interest->number != number)) {
        interest = (interest_t *)interest->watcher.next;
    }
    return interest;
}

static long change(interest_t *interest, const struct epoll_event *event)
{
    interest->wanted = event->events | ALWAYS_WANTED;
    interest->data = event->data;
    interest->seen = 0;
    propose(interest);
    if (thread_running->next != thread_running) { /* Another may be waiting on it. */
        events_note();
    }
    return 0;
}

static long add(epoll_t *epoll, file_t *file, int number, const struct epoll_event *event)
{
    if (file->kind == &epoll_kind && encloses(file, &epoll->file, 0)) {
        return -ELOOP;
    }
    interest_t *interest = malloc(sizeof(interest_t));
    if (interest == NULL) {
        return -ENOMEM;
    }
    *interest =
        (interest_t){{file->watchers, hear}, .epoll = epoll, .file = file, .number = number};
    file->watchers = &interest->watcher;
    append(&epoll->all, &interest->among_all);
    make_lone(&interest->among_candidates);
    return change(interest, event);
}

static long sys_epoll_ctl(int epoll_number, int operation, int number,
                          const struct epoll_event *event)
{
    epoll_t *epoll = (epoll_t *)descriptor_at(epoll_number);
    file_t *file = descriptor_at(number);
    if (event == NULL && operation != EPOLL_CTL_DEL) {
        return -EFAULT;
    }
    if (epoll == NULL || file == NULL) {
        return -EBADF;
    }
    if (file->kind->readiness == NULL) {
        return -EPERM;
    }
    if (epoll->file.kind != &epoll_kind || file == &epoll->file || operation < EPOLL_CTL_ADD ||
        operation > EPOLL_CTL_MOD) {
        return -EINVAL;
    }
    interest_t *interest = find(epoll, file, number);
    if (operation == EPOLL_CTL_ADD) {
        return interest != NULL ? -EEXIST : add(epoll, file, number, event);
    }
    if (interest == NULL) {
        return -ENOENT;
    }
    if (operation == EPOLL_CTL_MOD) {
        return change(interest, event);
    }
    forget(interest);
    return 0;
}
SYSTEM_CALL(epoll_ctl, sys_epoll_ctl, 4)

static long wait_until(int number, struct epoll_event *events, int room, uint64_t deadline_ns,
                       const uint64_t *mask, size_t mask_bytes)
{
    HELD file_t *file = descriptor_hold(number);
    if (file == NULL) {
        return -EBADF;
    }
    if (room <= 0 || file->kind != &epoll_kind || signals_mask_for_call(mask, mask_bytes) < 0) {
        return -EINVAL;
    }
    if (deadline_ns == 0) { /* Otherwise the wait does it. */
        events_serve();
    }
    int result;
    while ((result = collect((epoll_t *)file, events, room)) == 0 &&
           (result = thread_await_event(deadline_ns)) == 0) {
    }
    return result == -ETIMEDOUT ? 0 : result == -ERESTART ? -EINTR : result;
}

static long sys_epoll_pwait(int number, struct epoll_event *events, int room, int timeout_ms,
                            const uint64_t *mask, size_t mask_bytes)
{
    uint64_t deadline_ns = timeout_ms < 0 ? TIME_NEVER : 0;
    if (timeout_ms > 0) {
        deadline_ns = timer_now_ns() + timeout_ms * NS_PER_MS;
    }
    return wait_until(number, events, room, deadline_ns, mask, mask_bytes);
}
SYSTEM_CALL(epoll_pwait, sys_epoll_pwait, 6)

static long sys_epoll_pwait2(int number, struct epoll_event *events, int room,
                             const struct timespec *delay, const uint64_t *mask, size_t mask_bytes)
{
    uint64_t deadline_ns;
    if (deadline_of(CLOCK_MONOTONIC, 0, delay, &deadline_ns) < 0) {
        return -EINVAL;
    }
    deadline_ns = deadline_left_ns(deadline_ns) == 0 ? 0 : deadline_ns;
    return wait_until(number, events, room, deadline_ns, mask, mask_bytes);
}
SYSTEM_CALL(epoll_pwait2, sys_epoll_pwait2, 6)
