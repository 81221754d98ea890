/* epoll. */
#include "calls.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>

#include "sockets.h"

static int control(int set, int operation, int file, unsigned events)
{
    return epoll_ctl(set, operation, file, &(struct epoll_event){events, {.fd = file}});
}

static int set_with(int file, unsigned events)
{
    int set = NEED(epoll_create1(0));
    NEED(control(set, EPOLL_CTL_ADD, file, events));
    return set;
}

/* Each descriptor that is reported, with its events. */
static const char *reported(int set, int timeout_ms)
{
    static char text[400];
    struct epoll_event events[8];
    int count = epoll_wait(set, events, COUNT(events), timeout_ms);
    int bytes = sprintf(text, "%d:", count);
    for (int index = 0; index < count; index++) {
        bytes += sprintf(text + bytes, " %d %s", events[index].data.fd,
                         event_names(events[index].events));
    }
    return count < 0 ? NULL : text;
}

static void refusals(void)
{
    struct epoll_event event;
    SHOW(epoll_create1(1));
    int set = SHOW(epoll_create1(EPOLL_CLOEXEC));
    ends_t ends = new_pipe(0);
    SHOW(fcntl(set, F_GETFD));
    SHOW(control(set, EPOLL_CTL_MOD, ends.reader, EPOLLIN));
    SHOW(control(set, EPOLL_CTL_DEL, ends.reader, 0));
    SHOW(control(set, EPOLL_CTL_ADD, ends.reader, EPOLLIN));
    SHOW(control(set, EPOLL_CTL_ADD, ends.reader, EPOLLIN));
    SHOW(control(set, 99, ends.reader, EPOLLIN));
    SHOW(control(set, EPOLL_CTL_ADD, set, EPOLLIN));
    SHOW(control(set, EPOLL_CTL_ADD, CLOSED, EPOLLIN));
    SHOW(control(CLOSED, EPOLL_CTL_ADD, ends.reader, EPOLLIN));
    SHOW(control(ends.writer, EPOLL_CTL_ADD, ends.reader, EPOLLIN));
    SHOW(control(set, EPOLL_CTL_ADD, file_with("file", "x"), EPOLLIN));
    SHOW(control(set, EPOLL_CTL_ADD, open("/dev/null", O_RDONLY), EPOLLIN));
    SHOW(control(set, EPOLL_CTL_ADD, ends.writer, EPOLLOUT | EPOLLEXCLUSIVE));
    SHOW(epoll_ctl(set, EPOLL_CTL_DEL, ends.writer, NULL));
    SHOW(epoll_wait(set, &event, 0, 0));
    SHOW(epoll_wait(ends.reader, &event, 1, 0));
    SHOW(epoll_wait(CLOSED, &event, 1, 0));
    SHOW(read(set, data, 8));
}

static void levels(void)
{
    ends_t ends = new_pipe(0);
    int set = set_with(ends.reader, EPOLLIN);
    int64_t start_ns = now_ns(CLOCK_MONOTONIC);
    SHOW_TEXT(reported(set, MOMENT_MS));
    SHOW(now_ns(CLOCK_MONOTONIC) - start_ns >= MOMENT_NS);
    write_soon(ends.writer);
    SHOW_TEXT(reported(set, -1));
    join_other();
    SHOW_TEXT(reported(set, 0));
    SHOW(control(set, EPOLL_CTL_ADD, ends.writer, EPOLLIN | EPOLLOUT));
    SHOW_TEXT(reported(set, 0));
    for (int turn = 0; turn < 3; turn++) { /* Those that are ready take turns. */
        struct epoll_event event;
        SHOW(epoll_wait(set, &event, 1, 0) == 1 ? event.data.fd : -1);
    }
    drain(ends.reader);
    SHOW_TEXT(reported(set, 0));
    struct epoll_event event = {EPOLLOUT, {.u64 = 0x1122334455667788}};
    SHOW(epoll_ctl(set, EPOLL_CTL_MOD, ends.writer, &event));
    event.data.u64 = 0;
    SHOW(epoll_wait(set, &event, 1, 0) == 1 && event.data.u64 == 0x1122334455667788);
    SHOW(control(set, EPOLL_CTL_MOD, ends.reader, 0));
    SHOW(close(ends.writer));
    SHOW_TEXT(reported(set, 0));
}

static void edges(void)
{
    ends_t ends = new_pair(SOCK_STREAM | SOCK_NONBLOCK);
    int set = set_with(ends.reader, EPOLLIN | EPOLLRDHUP | EPOLLET);
    NEED(write(ends.writer, "ab", 2));
    SHOW_TEXT(reported(set, 0));
    SHOW_TEXT(reported(set, 0));
    SHOW_READ(read(ends.reader, data, 1));
    SHOW_TEXT(reported(set, 0));
    NEED(write(ends.writer, "c", 1));
    SHOW_TEXT(reported(set, 0));
    SHOW(control(set, EPOLL_CTL_MOD, ends.reader, EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLET));
    SHOW_TEXT(reported(set, 0));
    NEED(write(ends.writer, "d", 1));
    drain(ends.reader);
    SHOW_TEXT(reported(set, 0));
    SHOW(fill(ends.reader));
    SHOW_TEXT(reported(set, 0));
    drain(ends.writer);
    SHOW_TEXT(reported(set, 0));
    SHOW(shutdown(ends.writer, SHUT_WR));
    SHOW_TEXT(reported(set, 0));
    SHOW(close(ends.writer));
    SHOW_TEXT(reported(set, 0));
    SHOW_TEXT(reported(set, 0));

    int counter = NEED(eventfd(0, 0)); /* nginx never reads its own. */
    set = set_with(counter, EPOLLIN | EPOLLET);
    for (int round = 0; round < 2; round++) {
        NEED(eventfd_write(counter, 1));
        SHOW_TEXT(reported(set, 0));
        SHOW_TEXT(reported(set, 0));
    }

    int timer = NEED(timerfd_create(CLOCK_MONOTONIC, 0));
    set = set_with(timer, EPOLLIN | EPOLLET);
    NEED(timerfd_settime(timer, 0, &(struct itimerspec){*MOMENT, *MOMENT}, NULL));
    for (int round = 0; round < 2; round++) {
        SHOW_TEXT(reported(set, PATIENCE_MS));
        SHOW(read(timer, data, 8));
    }
}

static void edges_of_tcp(void)
{
    int listener = listening(AF_INET);
    int set = set_with(listener, EPOLLIN | EPOLLET);
    int client = NEED(socket(AF_INET, SOCK_STREAM, 0));
    NEED(connect_to(client, listener));
    SHOW_TEXT(reported(set, PATIENCE_MS));
    SHOW_TEXT(reported(set, 0));
    int server = NEED(accept4(listener, NULL, NULL, SOCK_NONBLOCK));
    SHOW(control(set, EPOLL_CTL_ADD, server, EPOLLIN | EPOLLRDHUP | EPOLLET));
    for (int round = 0; round < 2; round++) {
        NEED(write(client, "x", 1));
        SHOW_TEXT(reported(set, PATIENCE_MS));
        SHOW_TEXT(reported(set, MOMENT_MS));
    }
    NEED(write(server, "y", 1)); /* Its acknowledgement is no news to a reader. */
    SHOW_READ(read(client, data, 9));
    SHOW_TEXT(reported(set, MOMENT_MS));
    SHOW(close(client));
    SHOW_TEXT(reported(set, PATIENCE_MS));
}

static void refused_datagrams(void)
{
    int deaf = on_loopback(AF_INET, SOCK_DGRAM);
    int sender = on_loopback(AF_INET, SOCK_DGRAM);
    NEED(connect_to(deaf, deaf));
    NEED(connect_to(sender, deaf));
    int set = set_with(sender, EPOLLIN);
    SHOW_TEXT(reported(set, 0));
    SHOW(write(sender, "x", 1));
    SHOW_TEXT(reported(set, PATIENCE_MS));
}

static void one_shot(void)
{
    ends_t ends = new_pipe(0);
    int set = set_with(ends.reader, EPOLLIN | EPOLLONESHOT);
    NEED(write(ends.writer, "a", 1));
    SHOW_TEXT(reported(set, 0));
    NEED(write(ends.writer, "b", 1));
    NEED(close(ends.writer));
    SHOW_TEXT(reported(set, 0));
    SHOW(control(set, EPOLL_CTL_ADD, ends.reader, EPOLLIN));
    SHOW(control(set, EPOLL_CTL_MOD, ends.reader, EPOLLIN | EPOLLONESHOT));
    SHOW_TEXT(reported(set, 0));
    SHOW_TEXT(reported(set, 0));
}

static void nesting(void)
{
    ends_t ends = new_pipe(0);
    int inner = set_with(ends.reader, EPOLLIN);
    int outer = set_with(inner, EPOLLIN);
    int beside = set_with(ends.reader, EPOLLIN | EPOLLET);
    SHOW(control(inner, EPOLL_CTL_ADD, outer, EPOLLIN));
    SHOW_TEXT(events_now(outer));
    write_soon(ends.writer);
    SHOW_TEXT(reported(outer, -1));
    join_other();
    SHOW_TEXT(events_now(outer));
    SHOW_TEXT(reported(inner, 0));
    SHOW_TEXT(reported(beside, 0));
    SHOW_TEXT(events_now(beside));
    drain(ends.reader);
    SHOW_TEXT(events_now(inner));
    SHOW_TEXT(reported(outer, 0));
    NEED(write(ends.writer, "x", 1));
    SHOW(close(inner));
    SHOW_TEXT(reported(outer, 0));
}

/* What is watched is the open file, under the number that it had. */
static void closed_descriptors(void)
{
    int counter = NEED(eventfd(1, 0));
    int set = set_with(counter, EPOLLIN);
    int copy = NEED(dup(counter));
    SHOW(control(set, EPOLL_CTL_ADD, copy, EPOLLOUT));
    SHOW_TEXT(reported(set, 0));
    SHOW(control(set, EPOLL_CTL_DEL, copy, 0));
    SHOW(close(counter));
    SHOW_TEXT(reported(set, 0));
    SHOW(control(set, EPOLL_CTL_DEL, counter, 0));
    SHOW(eventfd(0, 0) == counter);
    SHOW(control(set, EPOLL_CTL_MOD, counter, EPOLLIN));
    SHOW(control(set, EPOLL_CTL_ADD, counter, EPOLLOUT));
    SHOW(close(copy));
    SHOW_TEXT(reported(set, 0));
    copy = NEED(dup(set));
    SHOW(close(set));
    SHOW_TEXT(reported(copy, 0));
}

static void *add_later(void *set)
{
    nanosleep(MOMENT, NULL);
    NEED(control(*(int *)set, EPOLL_CTL_ADD, eventfd(1, 0), EPOLLIN));
    return NULL;
}

static void do_nothing(int number)
{
    (void)number;
}

static void disturbed_waits(void)
{
    int set = NEED(epoll_create(1));
    sigset_t none;
    sigemptyset(&none);
    handle(SIGUSR1, do_nothing, SA_RESTART);
    mask(SIG_BLOCK, SIGUSR1);
    NEED(raise(SIGUSR1));
    SHOW(epoll_pwait(set, &(struct epoll_event){0}, 1, -1, &none));
    mask(SIG_UNBLOCK, SIGUSR1);
    handle(SIGUSR1, SIG_DFL, 0);

    pthread_t adder;
    SHOW_ERROR(pthread_create(&adder, NULL, add_later, &set));
    SHOW_TEXT(reported(set, -1));
    SHOW_ERROR(pthread_join(adder, NULL));
}

void epoll(void)
{
    RUN(refusals);
    RUN(levels);
    RUN(edges);
    RUN(edges_of_tcp);
    RUN(refused_datagrams);
    RUN(one_shot);
    RUN(nesting);
    RUN(closed_descriptors);
    RUN(disturbed_waits);
}
