/* Signals that the program sends to itself, and those of its timers. */
#include "calls.h"

#include <semaphore.h>
#include <setjmp.h>

#include "sockets.h"

static char story[64];
static volatile sig_atomic_t story_bytes;
static volatile sig_atomic_t ticks;
static siginfo_t last_info;
static sigjmp_buf escape;
static pthread_t handling_thread;
static sem_t semaphore;
static int waking_file;

static void note(int event)
{
    if (story_bytes < (int)sizeof(story)) {
        story[story_bytes++] = (char)event;
    }
}

/* Moves what the handlers have noted into `data`. */
static long noted(void)
{
    long bytes = story_bytes;
    memcpy(data, story, bytes);
    story_bytes = 0;
    return bytes;
}

static void note_signal(int number)
{
    handling_thread = pthread_self();
    note(number == SIGUSR1 ? '1' : number == SIGUSR2 ? '2' : '*');
}

static void keep_info(int number, siginfo_t *info, void *context)
{
    last_info = *info;
    note(number == info->si_signo && context != NULL ? 'i' : '?');
}

static void handle_with_info(int number)
{
    NEED(sigaction(number, &(struct sigaction){.sa_sigaction = keep_info, .sa_flags = SA_SIGINFO},
                   NULL));
}

static sigset_t only(int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

static int is_blocked(int number)
{
    sigset_t set;
    return sigprocmask(SIG_BLOCK, NULL, &set) < 0 ? -1 : sigismember(&set, number);
}

static int is_pending(int number)
{
    sigset_t set;
    return sigpending(&set) < 0 ? -1 : sigismember(&set, number);
}

static void actions(void)
{
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART | SA_RESETHAND};
    struct sigaction old;
    action.sa_mask = only(SIGUSR2);
    SHOW(sigaction(SIGKILL, &action, NULL));
    SHOW(sigaction(SIGSTOP, &action, NULL));
    SHOW(sigaction(SIGKILL, NULL, &old));
    SHOW(sigaction(SIGUSR1, &action, NULL));
    SHOW(sigaction(SIGUSR1, NULL, &old));
    SHOW(old.sa_handler == note_signal && sigismember(&old.sa_mask, SIGUSR2));
    SHOW((old.sa_flags & action.sa_flags) == action.sa_flags);
    SHOW(raise(SIGUSR1));
    SHOW_READ(noted());
    SHOW(signal(SIGUSR1, SIG_IGN) == SIG_DFL);
    SHOW(raise(SIGUSR1));
    SHOW(raise(SIGCHLD));
    SHOW(raise(SIGWINCH));
    SHOW(raise(SIGURG));
    SHOW(raise(SIGCONT));
    SHOW(kill(getpid(), 0));
    SHOW(kill(getpid(), 99));
    SHOW(kill(INT_MAX, 0)); /* No process can have this number. */
    SHOW_READ(noted());
}

static void masks(void)
{
    sigset_t set = only(SIGUSR1);
    handle(SIGUSR1, note_signal, 0);
    SHOW(sigprocmask(99, &set, NULL));
    mask(SIG_BLOCK, SIGKILL);
    SHOW(is_blocked(SIGKILL));
    mask(SIG_BLOCK, SIGUSR1);
    SHOW(raise(SIGUSR1));
    SHOW(raise(SIGUSR1));
    SHOW(is_pending(SIGUSR1));
    SHOW_READ(noted());
    mask(SIG_UNBLOCK, SIGUSR1);
    SHOW_READ(noted());
    SHOW(is_pending(SIGUSR1));

    mask(SIG_BLOCK, SIGUSR1);
    SHOW(kill(getpid(), SIGUSR1));
    sigemptyset(&set);
    SHOW(sigsuspend(&set));
    SHOW_READ(noted());
    SHOW(is_blocked(SIGUSR1));
    SHOW(raise(SIGUSR1));
    handle(SIGUSR1, SIG_IGN, 0);
    SHOW(is_pending(SIGUSR1));
    SHOW(raise(SIGUSR1));
    SHOW(is_pending(SIGUSR1));
    mask(SIG_UNBLOCK, SIGUSR1);
    SHOW(is_pending(SIGUSR1));
}

static void raise_both_once(int number)
{
    note('(');
    if (ticks++ == 0) {
        raise(SIGUSR2);
        raise(number);
    }
    note(')');
}

static void nest(int flags, int also_blocked)
{
    struct sigaction action = {.sa_handler = raise_both_once, .sa_flags = flags};
    action.sa_mask = only(also_blocked);
    NEED(sigaction(SIGUSR1, &action, NULL));
    ticks = 0;
    NEED(kill(getpid(), SIGUSR1));
    SHOW_READ(noted());
}

static void jump_out(int number)
{
    siglongjmp(escape, number);
}

static void note_stack(int number)
{
    stack_t stack;
    sigaltstack(NULL, &stack);
    bool is_inside = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)stack.ss_sp < stack.ss_size;
    note(number == SIGUSR1 && is_inside && stack.ss_flags == SS_ONSTACK ? 's' : '-');
}

static void inside_handlers(void)
{
    handle(SIGUSR2, note_signal, 0);
    nest(0, SIGHUP);
    nest(SA_NODEFER, SIGHUP);
    nest(SA_NODEFER, SIGUSR2);

    handle(SIGUSR1, jump_out, 0);
    if (sigsetjmp(escape, 1) == 0) {
        SHOW(raise(SIGUSR1));
    }
    SHOW(is_blocked(SIGUSR1));

    static char room[65536];
    SHOW(sigaltstack(&(stack_t){.ss_sp = room, .ss_size = 100}, NULL));
    SHOW(sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof(room)}, NULL));
    handle(SIGUSR1, note_stack, SA_ONSTACK);
    NEED(raise(SIGUSR1));
    handle(SIGUSR1, note_stack, 0);
    NEED(raise(SIGUSR1));
    SHOW_READ(noted());
    SHOW(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL));
}

static void information(void)
{
    handle_with_info(SIGUSR1);
    SHOW(kill(getpid(), SIGUSR1));
    SHOW(last_info.si_code == SI_USER);
    SHOW(last_info.si_pid == getpid() && last_info.si_uid == getuid());
    SHOW(raise(SIGUSR1));
    SHOW(last_info.si_code == SI_TKILL);
    SHOW(sigqueue(getpid(), SIGUSR1, (union sigval){.sival_int = 42}));
    SHOW(last_info.si_code == SI_QUEUE ? last_info.si_value.sival_int : 0);
    SHOW_READ(noted());

    sigset_t set = only(SIGRTMIN); /* Real-time signals queue up. */
    mask(SIG_BLOCK, SIGRTMIN);
    for (int value = 1; value <= 3; value++) {
        NEED(sigqueue(getpid(), SIGRTMIN, (union sigval){.sival_int = value}));
    }
    while (sigtimedwait(&set, &last_info, &(struct timespec){0}) == SIGRTMIN) {
        SHOW(last_info.si_value.sival_int);
    }
    SHOW(sigtimedwait(&set, NULL, MOMENT));
    mask(SIG_UNBLOCK, SIGRTMIN);
}

static void broken_pipes(void)
{
    ends_t pipe_ends = new_pipe(0);
    ends_t pair_ends = new_pair(SOCK_STREAM);
    int unconnected = NEED(socket(AF_INET, SOCK_STREAM, 0));
    close(pipe_ends.reader);
    close(pair_ends.reader);
    handle(SIGPIPE, note_signal, 0);
    SHOW(write(pipe_ends.writer, "x", 1));
    SHOW(send(pair_ends.writer, "x", 1, 0));
    SHOW(write(unconnected, "x", 1));
    SHOW_READ(noted());
    SHOW(send(pair_ends.writer, "x", 1, MSG_NOSIGNAL));
    SHOW(send(unconnected, "x", 1, MSG_NOSIGNAL));
    SHOW_READ(noted());
    handle(SIGPIPE, SIG_IGN, 0);
}

static void wake_at_third_tick(int number)
{
    if (number == SIGALRM && ++ticks == 3 && waking_file >= 0) {
        NEED(write(waking_file, "x", 1));
    }
}

/* The ticks go on, so that one comes during the next call however late that begins. */
static void start_ticks(void (*handler)(int), int flags, int file)
{
    struct timeval period = {.tv_usec = MOMENT_NS / 1000};
    ticks = 0;
    waking_file = file;
    handle(SIGALRM, handler, flags);
    NEED(setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL));
}

static long stop_ticks(long result)
{
    int error = errno;
    NEED(setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL));
    errno = error;
    return result;
}

#define TICKING(flags, file, call) (start_ticks(wake_at_third_tick, flags, file), stop_ticks(call))

static void interruptions(void)
{
    ends_t ends = new_pipe(0);
    int listener = listening(AF_INET);
    struct timespec left = {0};
    NEED(sem_init(&semaphore, 0, 0));
    SHOW(TICKING(0, -1, read(ends.reader, data, 1)));
    SHOW(TICKING(0, -1, accept(listener, NULL, NULL)));
    SHOW(TICKING(0, -1, sem_wait(&semaphore)));
    SHOW(TICKING(SA_RESTART, ends.writer, read(ends.reader, data, 1)));
    SHOW(TICKING(SA_RESTART, -1, pause()));
    SHOW(TICKING(SA_RESTART, -1, poll(NULL, 0, -1)));
    SHOW(TICKING(SA_RESTART, -1, nanosleep(&(struct timespec){1000, 0}, &left)));
    SHOW(left.tv_sec > 500 && left.tv_sec <= 1000);
    struct timeval long_time = {1000, 0};
    NEED(setsockopt(listener, SOL_SOCKET, SO_RCVTIMEO, &long_time, sizeof(long_time)));
    SHOW(TICKING(SA_RESTART, -1, accept(listener, NULL, NULL)));
    long written = TICKING(SA_RESTART, -1, write(ends.writer, data, sizeof(data)));
    SHOW(written > 0 && written == drain(ends.reader));

    start_ticks(SIG_IGN, 0, -1);
    SHOW(stop_ticks(poll(NULL, 0, 3 * MOMENT_MS)));

    if (sigsetjmp(escape, 1) == 0) {
        handle(SIGALRM, jump_out, SA_RESTART);
        NEED(setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 5000}, NULL));
        SHOW(read(ends.reader, data, 1));
    }
    SHOW(close(ends.reader)); /* The read that was left holds it no longer. */
    SHOW(write(ends.writer, "x", 1));
}

static void post_value(union sigval value)
{
    ticks = value.sival_int;
    sem_post(&semaphore);
}

static void timers(void)
{
    struct itimerval old;
    SHOW(alarm(1000));
    SHOW(getitimer(ITIMER_REAL, &old));
    SHOW(old.it_value.tv_sec > 500 && old.it_interval.tv_sec == 0);
    SHOW(alarm(0) > 500);
    SHOW(alarm(0));
    SHOW(setitimer(99, &old, NULL));
    SHOW(setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 1000000}, NULL));

    timer_t timer;
    struct itimerspec left;
    sigset_t set = only(SIGUSR2);
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR2};
    event.sigev_value.sival_int = 9;
    mask(SIG_BLOCK, SIGUSR2);
    SHOW(timer_create(99, &event, &timer));
    SHOW(timer_create(CLOCK_MONOTONIC, &event, &timer));
    SHOW(timer_settime(timer, 0, &(struct itimerspec){{5, 0}, {1000, 0}}, NULL));
    SHOW(timer_gettime(timer, &left));
    SHOW(left.it_value.tv_sec > 500 && left.it_interval.tv_sec == 5);
    SHOW(timer_settime(timer, 0, &(struct itimerspec){.it_value = *MOMENT}, NULL));
    SHOW(sigwaitinfo(&set, &last_info));
    SHOW(last_info.si_code == SI_TIMER ? last_info.si_value.sival_int : 0);
    SHOW(timer_getoverrun(timer));
    SHOW(timer_settime(timer, 0, &(struct itimerspec){{0, MOMENT_NS / 5}, {0, 1}}, NULL));
    nanosleep(MOMENT, NULL);
    SHOW(poll(NULL, 0, MOMENT_MS));
    SHOW(sigwaitinfo(&set, NULL));
    nanosleep(MOMENT, NULL);
    SHOW(timer_getoverrun(timer) >= 4);
    SHOW(timer_delete(timer));
    handle(SIGUSR2, SIG_IGN, 0);
    mask(SIG_UNBLOCK, SIGUSR2);

    set = only(SIGALRM);
    mask(SIG_BLOCK, SIGALRM);
    SHOW(timer_create(CLOCK_REALTIME, NULL, &timer));
    left = (struct itimerspec){.it_value = in_ms(CLOCK_REALTIME, MOMENT_MS)};
    SHOW(timer_settime(timer, TIMER_ABSTIME, &left, NULL));
    SHOW(sigwaitinfo(&set, NULL));
    SHOW(timer_delete(timer));
    mask(SIG_UNBLOCK, SIGALRM);

    event.sigev_notify = SIGEV_THREAD;
    event.sigev_notify_function = post_value;
    SHOW(timer_create(CLOCK_MONOTONIC, &event, &timer));
    SHOW(timer_settime(timer, 0, &(struct itimerspec){.it_value = *MOMENT}, NULL));
    SHOW(sem_wait(&semaphore));
    SHOW(ticks);
    SHOW(timer_delete(timer));
}

static void *wait_for_signals(void *unused)
{
    sigset_t set = only(SIGUSR2);
    int number = 0;
    note(is_blocked(SIGUSR1) == 1 ? 'b' : '-');
    sigwait(&set, &number);
    note(number == SIGUSR2 ? 'w' : '-');
    sigsuspend(&set);
    return unused;
}

static void between_threads(void)
{
    handle(SIGUSR1, note_signal, 0);
    handle(SIGUSR2, note_signal, 0);
    mask(SIG_BLOCK, SIGUSR1);
    mask(SIG_BLOCK, SIGUSR2);
    for (int to_the_process = 0; to_the_process < 2; to_the_process++) {
        pthread_t thread;
        SHOW_ERROR(pthread_create(&thread, NULL, wait_for_signals, NULL));
        SHOW_ERROR(pthread_kill(thread, 0));
        for (int index = 0; index < 2; index++) {
            int number = index == 0 ? SIGUSR2 : SIGUSR1;
            nanosleep(MOMENT, NULL);
            SHOW(to_the_process ? kill(getpid(), number) : pthread_kill(thread, number));
            SHOW(to_the_process ? 0 : is_pending(number));
        }
        SHOW_ERROR(pthread_join(thread, NULL));
        SHOW(pthread_equal(handling_thread, pthread_self()) != 0);
        SHOW_READ(noted());
    }
    mask(SIG_UNBLOCK, SIGUSR1);
    mask(SIG_UNBLOCK, SIGUSR2);
    SHOW_READ(noted());
}

void signals(void)
{
    RUN(actions);
    RUN(masks);
    RUN(inside_handlers);
    RUN(information);
    RUN(broken_pipes);
    RUN(interruptions);
    RUN(between_threads);
    RUN(timers);
}
