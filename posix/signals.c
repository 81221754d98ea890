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
static struct {
    int code;
    union sigval value;
} causes[SIGNALS_MAX + 1];

static bool is_ignored(int number)
{
    uintptr_t handler = actions[number].handler;
    return handler == HANDLER_IGNORE ||
           (handler == HANDLER_DEFAULT && (IGNORED_BY_DEFAULT & SIGNAL_BIT(number)));
}

void signal_send(thread_t *thread, int number, int code, union sigval value)
{
    uint64_t blocked = (thread != NULL ? thread : thread_running)->blocked;
    if (!is_ignored(number) || (blocked & SIGNAL_BIT(number))) {
        *(thread != NULL ? &thread->pending : &signals_pending) |= SIGNAL_BIT(number);
        causes[number].code = code;
        causes[number].value = value;
        threads_rouse();
    }
}

int signal_take(uint64_t set, siginfo_t *info)
{
    uint64_t *from = thread_running->pending & set ? &thread_running->pending : &signals_pending;
    if ((*from & set) == 0) {
        return 0;
    }
    int number = __builtin_ctzll(*from & set) + 1;
    *from &= ~SIGNAL_BIT(number);
    memset(info, 0, sizeof(*info));
    info->si_signo = number;
    info->si_code = causes[number].code;
    info->si_value = causes[number].value;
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

/* Apart, because the context is large. Returns the signals to block when the handler is over. */
__attribute__((noinline)) static uint64_t run_handler(siginfo_t *info, uint64_t blocked_after,
                                                      bool restarts)
{
    action_t *action = &actions[info->si_signo];
    signal_handler_t *handler = (signal_handler_t *)action->handler;
    bool takes_info = action->flags & SA_SIGINFO;
    uint64_t itself = action->flags & SA_NODEFER ? 0 : SIGNAL_BIT(info->si_signo);
    thread_running->blocked |= action->mask | itself;
    if (action->flags & SA_RESETHAND) {
        action->handler = HANDLER_DEFAULT;
    }
    ucontext_t context = {0};
    memcpy(&context.uc_sigmask, &blocked_after, sizeof(blocked_after));
    if (gate_run_handler != NULL) {
        gate_run_handler(handler, info, &context, restarts);
    } else if (takes_info) {
        handler(info->si_signo, info, &context);
    } else {
        ((void (*)(int))(uintptr_t)handler)(info->si_signo);
    }
    memcpy(&blocked_after, &context.uc_sigmask, sizeof(blocked_after));
    return blocked_after & ~UNBLOCKABLE;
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
            blocked_after = run_handler(&info, blocked_after, has_interrupted && restarts);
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

/* It is only kept. Such a stack is for faults, and those go to the supervisor. */
static long sys_sigaltstack(const stack_t *wanted, stack_t *old)
{
    static stack_t kept = {.ss_flags = SS_DISABLE};
    stack_t before = kept;
    if (wanted != NULL) {
        kept = *wanted;
    }
    if (old != NULL) {
        *old = before;
    }
    return 0;
}
SYSTEM_CALL(sigaltstack, sys_sigaltstack, 2)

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
    return send_if_found(process == POSIX_ID, NULL, number, info->si_code, info->si_value);
}
SYSTEM_CALL(rt_sigqueueinfo, sys_rt_sigqueueinfo, 3)
