/* poll, ppoll, select and pselect. */
#include "calls.h"

#include <sys/select.h>

static volatile sig_atomic_t caught;

static void count_signal(int number)
{
    caught += number == SIGUSR1;
}

static void with_poll(void)
{
    ends_t ends = new_pipe(0);
    struct pollfd polled[] = {
        {ends.reader, POLLIN, -1},
        {ends.writer, POLLIN | POLLOUT | POLLWRNORM, -1},
        {-1, POLLIN, -1},
        {CLOSED, 0, -1},
        {file_with("file", "x"), POLLIN | POLLPRI | POLLOUT, -1},
        {NEED(open(".", O_RDONLY)), POLLIN, -1},
        {ends.writer, 0, -1},
        {ends.reader, POLLRDNORM, -1},
    };
    for (int round = 0; round < 2; round++) {
        SHOW(poll(polled, COUNT(polled), -1));
        for (size_t index = 0; index < COUNT(polled); index++) {
            SHOW(polled[index].revents);
        }
        NEED(write(ends.writer, "x", 1));
    }
    drain(ends.reader);

    int64_t start_ns = now_ns(CLOCK_MONOTONIC);
    SHOW(poll(polled, 1, 0));
    SHOW(poll(polled, 1, MOMENT_MS));
    SHOW(poll(NULL, 0, MOMENT_MS));
    SHOW(ppoll(polled, 1, MOMENT, NULL));
    SHOW(now_ns(CLOCK_MONOTONIC) - start_ns >= 3 * MOMENT_NS);
    SHOW(ppoll(polled, 1, &(struct timespec){0, -1}, NULL));
    SHOW(ppoll(polled, 1, &(struct timespec){-1, 0}, NULL));

    write_soon(ends.writer);
    SHOW(ppoll(polled, 1, &(struct timespec){LONG_MAX, 0}, NULL));
    join_other();
    polled[0].events = 0;
    close_soon(ends.writer);
    SHOW(poll(polled, 1, -5));
    SHOW_TEXT(event_names(polled[0].revents));
    join_other();
}

static fd_set set_of(int one, int two)
{
    fd_set set;
    FD_ZERO(&set);
    FD_SET(one, &set);
    FD_SET(two, &set);
    return set;
}

static int members(const fd_set *set)
{
    int bits = 0;
    for (int file = 0; file < 16; file++) {
        bits |= FD_ISSET(file, set) ? 1 << file : 0;
    }
    return bits;
}

static void with_select(void)
{
    ends_t ends = new_pipe(0);
    int file = file_with("file", "x");
    fd_set readable = set_of(ends.reader, file);
    fd_set writable = set_of(ends.writer, file);
    fd_set urgent = set_of(ends.reader, ends.writer);
    SHOW(select(file + 1, &readable, &writable, &urgent, NULL));
    SHOW(members(&readable));
    SHOW(members(&writable));
    SHOW(members(&urgent));

    int64_t start_ns = now_ns(CLOCK_MONOTONIC);
    readable = set_of(ends.reader, file);
    SHOW(select(file, &readable, NULL, NULL, &(struct timeval){0, MOMENT_NS / 1000}));
    SHOW(members(&readable));
    SHOW(pselect(0, NULL, NULL, NULL, MOMENT, NULL));
    SHOW(now_ns(CLOCK_MONOTONIC) - start_ns >= 2 * MOMENT_NS);
    SHOW(select(-1, NULL, NULL, NULL, &(struct timeval){0}));
    SHOW(select(0, NULL, NULL, NULL, &(struct timeval){-1, 0}));
    readable = set_of(file, 9);
    SHOW(select(10, &readable, NULL, NULL, NULL));
    SHOW(members(&readable));

    int high = NEED(dup2(ends.reader, 70));
    readable = set_of(high, high);
    write_soon(ends.writer);
    SHOW(select(FD_SETSIZE, &readable, NULL, NULL, NULL));
    SHOW(FD_ISSET(high, &readable) != 0);
    join_other();
    drain(high);
    NEED(close(ends.writer));
    SHOW(select(high + 1, &readable, NULL, NULL, NULL));
}

static void with_a_mask(void)
{
    sigset_t none, after;
    sigemptyset(&none);
    handle(SIGUSR1, count_signal, SA_RESTART);
    mask(SIG_BLOCK, SIGUSR1);
    NEED(raise(SIGUSR1));
    SHOW(ppoll(NULL, 0, MOMENT, NULL));
    SHOW(caught);
    SHOW(ppoll(NULL, 0, NULL, &none));
    SHOW(caught);
    NEED(raise(SIGUSR1));
    SHOW(caught);
    SHOW(pselect(0, NULL, NULL, NULL, NULL, &none));
    SHOW(caught);
    NEED(sigprocmask(SIG_SETMASK, &none, &after));
    SHOW(sigismember(&after, SIGUSR1));
    handle(SIGUSR1, SIG_DFL, 0);
}

void polling(void)
{
    RUN(with_poll);
    RUN(with_select);
    RUN(with_a_mask);
}
