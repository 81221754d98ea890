#include "posix/signals.h"

#include <stdio.h>
#include <string.h>

#include "lib/pd.h"

#define SIGNALLED_STATUS 128 /* and the signal's number, as a shell has it */
#define UNBLOCKABLE (SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP))
/* Nothing could let a stopped program go on, so those that would stop it are among these. */
#define IGNORED_BY_DEFAULT                                                                         \
    (SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH) | SIGNAL_BIT(SIGCONT) |       \
     SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU))
#define FIRST_REAL_TIME 32 /* From here on, one that is pending does not swallow the next. */
#define CAUSES_MAX 64
#define HANDLER_DEFAULT 0
#define HANDLER_IGNORE 1

/* As the kernel has it. */
typedef struct {
    uintptr_t handler;
    unsigned long flags;
#ifdef SA_RESTORER
    uintptr_t restorer;
#endif
    uint64_t mask;
} action_t;

uint64_t signals_pending;

/* A service starts so under systemd too, and an app in C has always had EPIPE and no signal. */
static action_t actions[SIGNALS_MAX + 1] = {[SIGPIPE] = {.handler = HANDLER_IGNORE}};

typedef struct {
    int receiver; /* a thread's id, or 0 for any */
    int number;
    int code;
    union sigval value;
} cause_t;

/* Of the pending signals, oldest first. As on Linux, one that finds no room loses only its cause.
 */
static cause_t causes[CAUSES_MAX];
static size_t cause_count;

static size_t find_cause(int receiver, int number)
{
    size_t index = 0;
    while (index < cause_count &&
           (causes[index].receiver != receiver || causes[index].number != number)) {
        index++;
    }
    return index;
}

/* Drops those of a signal, if `number` is not 0, and those for threads that have ended. */
static void drop_causes(int number)
{
    size_t kept = 0;
    for (size_t index = 0; index < cause_count; index++) {
        const cause_t *cause = &causes[index];
        if (cause->number != number && (cause->receiver == 0 || thread_find(cause->receiver))) {
            causes[kept++] = *cause;
        }
    }
    cause_count = kept;
}

bool signal_of_timer_is_pending(int number, union sigval value)
{
    for (const cause_t *cause = causes; cause < causes + cause_count; cause++) {
        if (cause->number == number && cause->code == SI_TIMER &&
            cause->value.sival_ptr == value.sival_ptr) {
            return true;
        }
    }
    return false;
}

static bool is_ignored(int number)
{
    uintptr_t handler = actions[number].handler;
    return handler == HANDLER_IGNORE ||
           (handler == HANDLER_DEFAULT && (IGNORED_BY_DEFAULT & SIGNAL_BIT(number)));
}

void signal_send(thread_t *thread, int number, int code, union sigval value)
{
    uint64_t blocked = (thread != NULL ? thread : thread_running)->blocked;
    uint64_t *pending = thread != NULL ? &thread->pending : &signals_pending;
    if ((is_ignored(number) && !(blocked & SIGNAL_BIT(number))) ||
        (number < FIRST_REAL_TIME && (*pending & SIGNAL_BIT(number)))) {
        return;
    }
    drop_causes(0);
    if (cause_count < CAUSES_MAX) {
        causes[cause_count++] = (cause_t){thread != NULL ? thread->id : 0, number, code, value};
    }
    *pending |= SIGNAL_BIT(number);
    threads_rouse();
}

int signal_take(uint64_t set, siginfo_t *info)
{
    uint64_t *from = thread_running->pending & set ? &thread_running->pending : &signals_pending;
    if ((*from & set) == 0) {
        return 0;
    }
    uint64_t lowest = *from & set & -(*from & set);
    int number = __builtin_ctzll(lowest) + 1;
    int receiver = from == &signals_pending ? 0 : thread_running->id;
    size_t index = find_cause(receiver, number);
    memset(info, 0, sizeof(*info));
    info->si_signo = number;
    if (index < cause_count) {
        info->si_code = causes[index].code;
        info->si_value = causes[index].value;
        memmove(&causes[index], &causes[index + 1], (--cause_count - index) * sizeof(cause_t));
    }
    if (find_cause(receiver, number) == cause_count) {
        *from &= ~lowest;
    }
    if (info->si_code != SI_TIMER) {
        info->si_pid = POSIX_ID;
        info->si_uid = POSIX_ID;
    }
    return number;
}

static _Noreturn void end_by(int number)
{
    posix_wind_up();
    if (number == SIGABRT) {
        pd_panic("the program aborted");
    }
    char text[sizeof("ended by signal 64")];
    snprintf(text, sizeof(text), "ended by signal %d", number);
    pd_notice(text);
    pd_exit(SIGNALLED_STATUS + number);
}

typedef struct {
    siginfo_t *info;
    uint64_t blocked_after; /* when the handler is over, which may change it */
    bool restarts;
} delivery_t;

/* Apart, because the context is large. */
__attribute__((noinline)) static void run_handler(void *argument)
{
    delivery_t *delivery = argument;
    siginfo_t *info = delivery->info;
    action_t *action = &actions[info->si_signo];
    signal_handler_t *handler = (signal_handler_t *)action->handler;
    bool takes_info = action->flags & SA_SIGINFO;
    uint64_t itself = action->flags & SA_NODEFER ? 0 : SIGNAL_BIT(info->si_signo);
    thread_running->blocked |= action->mask | itself;
    if (action->flags & SA_RESETHAND) {
        action->handler = HANDLER_DEFAULT;
    }
    ucontext_t context = {0};
    memcpy(&context.uc_sigmask, &delivery->blocked_after, sizeof(delivery->blocked_after));
    if (gate_run_handler != NULL) {
        gate_run_handler(handler, info, &context, delivery->restarts);
    } else if (takes_info) {
        handler(info->si_signo, info, &context);
    } else {
        ((void (*)(int))(uintptr_t)handler)(info->si_signo);
    }
    memcpy(&delivery->blocked_after, &context.uc_sigmask, sizeof(delivery->blocked_after));
}

bool signals_deliver(bool has_interrupted)
{
    thread_t *self = thread_running;
    uint64_t blocked_after = self->has_mask_for_call ? self->blocked_before_call : self->blocked;
    self->has_mask_for_call = false;
    bool restarts = true;
    siginfo_t info;
    do {
        int number = signal_take(~self->blocked, &info);
        if (number != 0 && !is_ignored(number)) {
            if (actions[number].handler == HANDLER_DEFAULT) {
                end_by(number);
            }
            restarts = restarts && (actions[number].flags & SA_RESTART);
            delivery_t delivery = {&info, blocked_after, has_interrupted && restarts};
            if ((actions[number].flags & SA_ONSTACK) && signal_stack_run != NULL) {
                signal_stack_run(run_handler, &delivery);
            } else {
                run_handler(&delivery);
            }
            blocked_after = delivery.blocked_after & ~UNBLOCKABLE;
        }
        self->blocked = blocked_after;
    } while (signals_are_due());
    return restarts;
}

int signals_mask_for_call(const uint64_t *set, size_t set_bytes)
{
    if (set == NULL || set_bytes != sizeof(*set)) {
        return set == NULL ? 0 : -EINVAL;
    }
    thread_running->blocked_before_call = thread_running->blocked;
    thread_running->has_mask_for_call = true;
    thread_running->blocked = *set & ~UNBLOCKABLE;
    return 0;
}

static void forget_pending(int number)
{
    drop_causes(number);
    signals_pending &= ~SIGNAL_BIT(number);
    thread_t *thread = thread_running;
    do {
        thread->pending &= ~SIGNAL_BIT(number);
    } while ((thread = thread->next) != thread_running);
}

static long sys_rt_sigaction(int number, const action_t *wanted, action_t *old, size_t set_bytes)
{
    if (number < 1 || number > SIGNALS_MAX || set_bytes != sizeof(uint64_t) ||
        (wanted != NULL && (UNBLOCKABLE & SIGNAL_BIT(number)))) {
        return -EINVAL;
    }
    action_t before = actions[number];
    if (wanted != NULL) {
        actions[number] = *wanted;
        actions[number].mask &= ~UNBLOCKABLE;
        if (is_ignored(number)) {
            forget_pending(number);
        }
    }
    if (old != NULL) {
        *old = before;
    }
    return 0;
}
SYSTEM_CALL(rt_sigaction, sys_rt_sigaction, 4)

static long sys_rt_sigprocmask(int how, const uint64_t *set, uint64_t *old, size_t set_bytes)
{
    if (set_bytes != sizeof(*set) || (set != NULL && (how < SIG_BLOCK || how > SIG_SETMASK))) {
        return -EINVAL;
    }
    uint64_t before = thread_running->blocked;
    if (set != NULL) {
        const uint64_t results[] = {
            [SIG_BLOCK] = before | *set, [SIG_UNBLOCK] = before & ~*set, [SIG_SETMASK] = *set};
        thread_running->blocked = results[how] & ~UNBLOCKABLE;
    }
    if (old != NULL) {
        *old = before;
    }
    return 0;
}
SYSTEM_CALL(rt_sigprocmask, sys_rt_sigprocmask, 4)

static long sys_rt_sigpending(uint64_t *set)
{
    *set = (signals_pending | thread_running->pending) & thread_running->blocked;
    return 0;
}
SYSTEM_CALL(rt_sigpending, sys_rt_sigpending, 1)

static long send_if_found(bool is_found, thread_t *thread, int number, int code, union sigval value)
{
    if (!is_found || number < 0 || number > SIGNALS_MAX) {
        return is_found ? -EINVAL : -ESRCH;
    }
    if (number != 0) {
        signal_send(thread, number, code, value);
    }
    return 0;
}

static long sys_kill(int process, int number)
{
    bool is_found = process == POSIX_ID || process == -POSIX_ID || process == 0;
    return send_if_found(is_found, NULL, number, SI_USER, (union sigval){0});
}
SYSTEM_CALL(kill, sys_kill, 2)

static long sys_tkill(int id, int number)
{
    thread_t *thread = thread_find(id);
    return send_if_found(thread != NULL, thread, number, SI_TKILL, (union sigval){0});
}
SYSTEM_CALL(tkill, sys_tkill, 2)

static long sys_tgkill(int process, int id, int number)
{
    return process == POSIX_ID ? sys_tkill(id, number) : -ESRCH;
}
SYSTEM_CALL(tgkill, sys_tgkill, 3)

static long sys_rt_sigqueueinfo(int process, int number, const siginfo_t *info)
{
    if (number >= FIRST_REAL_TIME && cause_count == CAUSES_MAX) {
        return -EAGAIN;
    }
    return send_if_found(process == POSIX_ID, NULL, number, info->si_code, info->si_value);
}
SYSTEM_CALL(rt_sigqueueinfo, sys_rt_sigqueueinfo, 3)
