/* eventfd, timerfd and signalfd. */
#include "calls.h"

#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>

static long count_from(int file)
{
    uint64_t count = 0;
    return read(file, &count, sizeof(count)) == sizeof(count) ? (long)count : -1;
}

static void counters(void)
{
    SHOW(eventfd(0, 2));
    int file = SHOW(eventfd(3, EFD_NONBLOCK | EFD_CLOEXEC));
    SHOW(flags_of(file));
    SHOW(fcntl(file, F_GETFD));
    SHOW_TEXT(events_now(file));
    SHOW(eventfd_write(file, 4));
    SHOW(read(file, data, 7));
    SHOW(write(file, data, 7));
    SHOW_READ(read(file, data, 99));
    SHOW(count_from(file));
    SHOW(eventfd_write(file, 0));
    SHOW_TEXT(events_now(file));
    SHOW(eventfd_write(file, UINT64_MAX));
    SHOW(eventfd_write(file, UINT64_MAX - 1));
    SHOW_TEXT(events_now(file));
    SHOW(eventfd_write(file, 1));

    file = SHOW(eventfd(2, EFD_NONBLOCK | EFD_SEMAPHORE));
    SHOW(count_from(file));
    SHOW(count_from(file));
    SHOW(count_from(file));

    file = SHOW(eventfd(0, 0));
    write_soon(file);
    SHOW_READ(read(file, data, 8));
    join_other();
}

static void timers(void)
{
    SHOW(timerfd_create(99, 0));
    SHOW(timerfd_create(CLOCK_MONOTONIC, 1));
    int file = SHOW(timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK));
    struct itimerspec left;
    SHOW(count_from(file));
    SHOW(timerfd_settime(file, 0, &(struct itimerspec){.it_value.tv_nsec = 1000000000}, NULL));
    SHOW(timerfd_settime(1, 0, &(struct itimerspec){0}, NULL));
    SHOW(timerfd_settime(file, 0, &(struct itimerspec){{7, 8}, {1000, 0}}, NULL));
    SHOW(timerfd_gettime(file, &left));
    SHOW(left.it_value.tv_sec > 500 && left.it_value.tv_sec <= 1000);
    SHOW_TEXT(events_now(file));
    SHOW(write(file, data, 8));

    int64_t start_ns = now_ns(CLOCK_MONOTONIC);
    SHOW(timerfd_settime(file, 0, &(struct itimerspec){.it_value = *MOMENT}, &left));
    SHOW(left.it_interval.tv_sec * 10 + left.it_interval.tv_nsec);
    SHOW_TEXT(events_after(file, POLLIN));
    SHOW(now_ns(CLOCK_MONOTONIC) - start_ns >= MOMENT_NS);
    SHOW(read(file, data, 7));
    SHOW(count_from(file));
    SHOW(count_from(file));
    SHOW(timerfd_gettime(file, &left));
    SHOW(left.it_value.tv_sec + left.it_value.tv_nsec);

    SHOW(timerfd_settime(file, 0, &(struct itimerspec){{0, MOMENT_NS / 4}, {0, 1}}, NULL));
    SHOW_TEXT(events_after(file, POLLIN));
    nanosleep(MOMENT, NULL);
    SHOW(count_from(file) >= 4);
    SHOW_TEXT(events_after(file, POLLIN));
    SHOW(timerfd_settime(file, 0, &(struct itimerspec){0}, NULL));
    SHOW(count_from(file));

    file = SHOW(timerfd_create(CLOCK_REALTIME, 0));
    struct itimerspec then = {.it_value = in_ms(CLOCK_REALTIME, MOMENT_MS)};
    SHOW(timerfd_settime(file, TFD_TIMER_ABSTIME, &then, NULL));
    SHOW(count_from(file));
    then.it_value = (struct timespec){.tv_sec = 1};
    SHOW(timerfd_settime(file, TFD_TIMER_ABSTIME, &then, NULL));
    SHOW(count_from(file));
}

static void signals_as_data(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    sigaddset(&set, SIGUSR2);
    NEED(sigprocmask(SIG_BLOCK, &set, NULL));
    struct signalfd_siginfo got[3];
    SHOW(signalfd(-1, &set, 1));
    SHOW(signalfd(1, &set, 0));
    int file = SHOW(signalfd(-1, &set, SFD_NONBLOCK));
    SHOW(read(file, got, sizeof(got)));
    SHOW_TEXT(events_now(file));
    SHOW(sigqueue(getpid(), SIGUSR2, (union sigval){.sival_int = 42}));
    SHOW(kill(getpid(), SIGUSR1));
    SHOW_TEXT(events_now(file));
    SHOW(read(file, got, sizeof(*got) - 1));
    SHOW(read(file, got, sizeof(got)));
    for (int index = 0; index < 2; index++) {
        printf("signal %u, code %d, value %d, from us %d\n", got[index].ssi_signo,
               got[index].ssi_code, got[index].ssi_int, (pid_t)got[index].ssi_pid == getpid());
    }
    SHOW_TEXT(events_now(file));
    NEED(sigprocmask(SIG_UNBLOCK, &set, NULL));

    sigemptyset(&set);
    sigaddset(&set, SIGALRM);
    mask(SIG_BLOCK, SIGALRM);
    SHOW(signalfd(file, &set, 0));
    struct itimerval soon = {.it_value.tv_usec = MOMENT_NS / 1000};
    NEED(setitimer(ITIMER_REAL, &soon, NULL));
    SHOW_TEXT(events_after(file, POLLIN));
    SHOW(read(file, got, sizeof(got)));
    NEED(fcntl(file, F_SETFL, 0));
    NEED(setitimer(ITIMER_REAL, &soon, NULL));
    SHOW(read(file, got, sizeof(got)));
    SHOW(got[0].ssi_signo);
    mask(SIG_UNBLOCK, SIGALRM);
}

void event_files(void)
{
    RUN(counters);
    RUN(timers);
    RUN(signals_as_data);
}
