/*
 * The parent of every other PD. It reports their faults, and restarts each by its policy.
 *
 * Maps:   the control channel's register; and if that is a UART's, a backlog of reports. Its own
 *         rings in each child's journal, and its queue to the console.
 * Trusts: no child. It never waits for one, and calls nobody.
 * Bounds: a child may make 1,000 reports at once and then 100 a second, as long as its part
 *         of the backlog has room; the rest are dropped.
 */
#include <string.h>

#include "lib/timer.h"
#include "services/supervisor/account.h"

#define HEALTHY_AFTER_NS (2 * NS_PER_S)
#define BACK_OFF_UNIT_NS (50 * NS_PER_MS)
#define BACK_OFF_DOUBLINGS_MAX 9
#define REPORT_COST_NS (10 * NS_PER_MS)
#define BOOT_NOTE_PATIENCE_NS (10 * NS_PER_S)
#define REPORT_BURST 1000
#define KIND_APP 0

typedef struct {
    supervisor_status_t status;
    uint64_t restart_ns, watchdog_ns; /* when each is due; 0 for never */
    uint64_t reports_paid_ns;
    unsigned short_lives; /* in a row */
    start_cause_t next_cause;
    microkit_child orderer; /* of the restart that is due */
    uint16_t next_program;
    bool on_trial;
    bool has_run; /* An app's updater holds it at power-on, before it has. */
} child_t;

static child_t children[PD_CHANNELS_MAX];
static start_cause_t boot_cause;
static bool has_boot_note;
static uint64_t announcers; /* those of the configuration that have yet to listen */
static uint64_t alarm_ns;   /* as the timer's driver knows it, or will; 0 for none */

static bool is_before(uint64_t due_ns, uint64_t other_ns)
{
    return due_ns != 0 && (other_ns == 0 || due_ns < other_ns);
}

static void wake_by(uint64_t due_ns)
{
    if (is_before(due_ns, alarm_ns)) {
        alarm_ns = due_ns;
        microkit_notify(config->timer);
    }
}

static void restart(microkit_child id)
{
    child_t *child = &children[id];
    child->status.state = CHILD_RUNNING;
    child->status.has_failed = false;
    child->status.program = child->next_program;
    child->status.restarts += child->has_run;
    child->status.cause = child->has_run ? child->next_cause : START_POWER_ON;
    child->status.started_ns = timer_now_ns();
    child->restart_ns = child->watchdog_ns = 0;
    microkit_pd_restart(id, config->children[id].entries[child->status.program]);
}

/* Returns where it was. */
static uint64_t stop(microkit_child id)
{
    seL4_UserContext registers;
    microkit_pd_stop(id);
    seL4_TCB_ReadRegisters(BASE_TCB_CAP + id, seL4_False, 0, 1, &registers);
    return registers.pc;
}

/*
 * The account must say how it ended. The first restart is at once. While lives stay short, each
 * waits twice as long as the last.
 */
static void end(microkit_child id, journal_kind_t kind, bool failed)
{
    child_t *child = &children[id];
    microkit_pd_stop(id);
    keep_account(id, kind);
    child->has_run = true;
    child->next_cause = failed ? START_FAILED : START_ENDED;
    child->status.failures += failed;
    if (failed && config->watcher != 0) {
        microkit_notify(config->watcher - 1);
    }
    restart_policy_t policy = config->children[id].restart;
    if (kind == JOURNAL_WATCHDOG) { /* To start a watchdog is to ask for a restart. */
        child->next_cause = START_WATCHDOG;
        policy = RESTART_ALWAYS;
    }
    child->restart_ns = child->watchdog_ns = 0;
    uint64_t now_ns = timer_now_ns();
    bool was_short = now_ns - child->status.started_ns < HEALTHY_AFTER_NS;
    unsigned earlier = was_short ? child->short_lives : 0;
    child->short_lives = earlier + (earlier < BACK_OFF_DOUBLINGS_MAX);
    policy = child->on_trial && failed ? RESTART_ALWAYS : policy; /* so its updater hears of it */
    bool can_wait = id != config->timer; /* Without it, nothing would wake us. */
    bool halts = policy == RESTART_NEVER || (policy == RESTART_ON_FAILURE && !failed) ||
                 (!can_wait && earlier == BACK_OFF_DOUBLINGS_MAX);
    if (failed) {
        print_account(id, kind > JOURNAL_EXIT, halts ? "; it stays stopped" : "; restarting it");
    }
    if (halts) {
        child->status.state = failed ? CHILD_FAULTED : CHILD_ENDED;
        has_timer &= can_wait;
        report(id, "halted", 0);
        return;
    }
    uint64_t delay_ns = earlier > 0 && can_wait ? BACK_OFF_UNIT_NS << earlier : 0;
    report_two(id, "restarting", delay_ns, earlier);
    if (delay_ns == 0) {
        restart(id);
    } else {
        child->status.state = CHILD_RESTARTING;
        child->restart_ns = now_ns + delay_ns;
        wake_by(child->restart_ns);
    }
}

static void end_at(microkit_child id, journal_kind_t kind, const char *report_kind, uint64_t place)
{
    report_two(id, report_kind, place, 0);
    begin_account(kind == JOURNAL_WATCHDOG ? "it missed its watchdog" : "trap");
    if (place != 0) {
        add_address(kind == JOURNAL_WATCHDOG ? "," : "", place);
    }
    end(id, kind, true);
}

static void stop_on_order(microkit_child id)
{
    child_t *child = &children[id];
    report_two(id, "ordered", stop(id), child->next_program);
    child->has_run = true;
    child->next_cause = START_ORDERED;
    begin_account("restarted at the request of ");
    add_text(config->children[child->orderer].name);
    bool is_kill =
        child->status.state == CHILD_RUNNING && child->next_program == child->status.program;
    keep_account(id, is_kill ? JOURNAL_KILL : JOURNAL_NOTICE);
}

static void serve_deadlines(void)
{
    uint64_t now_ns = timer_now_ns();
    alarm_ns = 0;
    send_backlog();
    for (microkit_child id = 0; id < config->child_count; id++) {
        child_t *child = &children[id];
        if (is_before(child->watchdog_ns, now_ns + 1)) {
            end_at(id, JOURNAL_WATCHDOG, "watchdog", stop(id));
        } else if (is_before(child->restart_ns, now_ns + 1)) {
            if (child->status.state != CHILD_RESTARTING) {
                stop_on_order(id);
            }
            restart(id);
        }
        wake_by(child->restart_ns);
        wake_by(child->watchdog_ns);
    }
}

static microkit_msginfo answer(uint64_t word)
{
    microkit_mr_set(0, word);
    return microkit_msginfo_new(0, 1);
}

static microkit_msginfo tell_status(microkit_child id)
{
    supervisor_status_t *status = &children[id].status;
    status->child = config->children[id];
    seL4_SchedContext_Consumed_t used =
        seL4_SchedContext_Consumed(microkit_cspace_root_slot_to_cptr(id + 1));
    status->cpu_us += used.error == 0 ? used.consumed : 0;
    uint64_t words[sizeof(*status) / sizeof(uint64_t)];
    memcpy(words, status, sizeof(words));
    for (unsigned index = 0; index < sizeof(words) / sizeof(*words); index++) {
        microkit_mr_set(index, words[index]);
    }
    return microkit_msginfo_new(0, sizeof(words) / sizeof(*words));
}

/* It stays down, with no deadline, until it is restarted. */
static void hold(microkit_child id)
{
    microkit_pd_stop(id);
    child_t *child = &children[id];
    *child = (child_t){.status = child->status, .has_run = child->has_run};
    child->status.state = CHILD_RESTARTING;
    child->next_cause = START_UPDATE;
}

/* Unsent words are only stale ones, and all are checked; so the count does not matter. */
static microkit_msginfo serve_question(microkit_child asker, uint64_t question)
{
    uint64_t first = microkit_mr_get(0);
    uint64_t third = microkit_mr_get(2);
    bool updates = first < config->child_count && config->children[first].updater == asker + 1;
    supervisor_grant_t grant =
        first < config->child_count ? config->children[asker].grant : MAY_NOTHING;
    if (question == PD_ASK_WATCHDOG) {
        children[asker].watchdog_ns = first == 0 ? 0 : timer_add_ns(timer_now_ns(), first);
        wake_by(children[asker].watchdog_ns);
        return answer(0);
    }
    if (question == SUPERVISOR_ASK_CAUSE) {
        children[asker].has_run = true;
        start_cause_t cause = children[asker].status.cause;
        /* On another core, an app can start before that driver has read the hardware. */
        if (config->expects_boot_note && !has_boot_note && cause == START_POWER_ON &&
            timer_now_ns() - children[asker].status.started_ns < BOOT_NOTE_PATIENCE_NS) {
            return microkit_msginfo_new(PD_TRY_AGAIN, 0);
        }
        return answer(cause == START_POWER_ON ? boot_cause : cause);
    }
    if (question == SUPERVISOR_NOTE_BOOT && config->children[asker].kind != KIND_APP) {
        boot_cause = first > boot_cause ? first : boot_cause; /* An update may use the watchdog. */
        has_boot_note = true;
        return answer(0);
    }
    if (question == SUPERVISOR_NOTE_FAILED) {
        children[asker].status.has_failed = first != 0;
        return answer(0);
    }
    if (question == PD_ASK_ALARM && asker == config->timer) {
        has_timer = true;
        return answer(alarm_ns);
    }
    if (question == PD_ASK_STATUS && grant >= MAY_OBSERVE) {
        return tell_status(first);
    }
    if (question == PD_ASK_TRIAL && updates) {
        if (microkit_mr_get(1) != 0) {
            hold(first);
        }
        children[first].on_trial = third != 0;
        return answer(children[first].status.state);
    }
    bool revives = first < config->child_count && config->children[first].reviver == asker + 1;
    if (question == PD_ASK_RESTART && (grant == MAY_CONTROL || updates || revives) &&
        third <= PD_PROGRAMS_MAX && config->children[first].entries[third] != 0) {
        children[first].next_program = third != 0 ? third : children[first].next_program;
        children[first].orderer = asker;
        children[first].restart_ns = timer_add_ns(timer_now_ns(), microkit_mr_get(1));
        serve_deadlines();
        return answer(0);
    }
    return microkit_msginfo_new(PD_BAD_REQUEST, 0);
}

/* The second word says that the app has put its failure in the journal itself, with the cause. */
static void end_by_exit(microkit_child id, unsigned count)
{
    uint8_t status = count > 0 ? microkit_mr_get(0) : 0;
    bool is_explained = count > 1 && microkit_mr_get(1) != 0;
    begin_account("ended with status ");
    add_number(status, 10);
    end(id, status == 0 || is_explained ? JOURNAL_NOTICE : JOURNAL_EXIT, status != 0);
}

microkit_msginfo protected(microkit_channel id, microkit_msginfo request)
{
    static const char *const names[PD_REPORT_KINDS] = {"ready",      "exit",   "panic", "address",
                                                       "no-address", "listen", "notice"};
    uint64_t kind = microkit_msginfo_get_label(request);
    uint64_t count = microkit_msginfo_get_count(request);
    if (kind >= PD_REPORT_KINDS) {
        return serve_question(id, kind);
    }
    bool ends = kind == PD_REPORT_EXIT || kind == PD_REPORT_PANIC;
    uint64_t now_ns = timer_now_ns();
    uint64_t paid_ns =
        children[id].reports_paid_ns > now_ns ? children[id].reports_paid_ns : now_ns;
    bool is_in_quota = paid_ns - now_ns <= REPORT_BURST * REPORT_COST_NS && has_room_to_report(id);
    if (count > PD_REPORT_WORDS_MAX || (!ends && !is_in_quota)) {
        return microkit_msginfo_new(PD_BAD_REQUEST, 0);
    }
    children[id].reports_paid_ns = paid_ns + REPORT_COST_NS;
    report(id, names[kind], count);
    if (kind == PD_REPORT_EXIT) {
        end_by_exit(id, count);
    } else if (kind == PD_REPORT_PANIC) {
        begin_account_from_words(count);
        end(id, JOURNAL_PANIC, true);
    } else if (kind == PD_REPORT_NOTICE) {
        begin_account_from_words(count);
        keep_account(id, JOURNAL_NOTICE);
        if (announcers >> id & 1) {
            print_notice(id);
        }
    } else if (kind == PD_REPORT_LISTEN) {
        announcers &= ~(UINT64_C(1) << id);
    }
    return microkit_msginfo_new(0, 0);
}

seL4_Bool fault(microkit_child id, microkit_msginfo message, microkit_msginfo *reply)
{
    (void)reply;
    if (microkit_msginfo_get_label(message) == seL4_Fault_VMFault) {
        report(id, "memory-fault", 2); /* the instruction, and the address that it used */
        begin_account("bad memory access");
        add_address("", microkit_mr_get(1));
        add_address(", by the instruction", microkit_mr_get(0));
        end(id, JOURNAL_FAULT, true);
    } else {
        uint64_t told = microkit_mr_get(0); /* Only the hosted kernel always gives the place. */
        uint64_t found = stop(id);
        end_at(id, JOURNAL_FAULT, "fault", found != 0 ? found : told);
    }
    return seL4_False;
}

void init(void)
{
    announcers = config->announcers;
    for (microkit_child id = 0; id < config->child_count; id++) {
        children[id].status.started_ns =
            timer_now_ns(); /* The counter has run since long before. */
    }
}

void notified(microkit_channel channel)
{
    (void)channel; /* Only the timer's driver can signal us. */
    serve_deadlines();
}
