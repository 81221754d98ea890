/*
 * Copies the journal to its partition, and gives each app what that holds of earlier boots.
 *
 * It is an app like any other, and has no network. Taken over, it could read every entry and forge
 * those of earlier boots, but not this boot's. No writer waits for it.
 *
 * Output waits for the interval, to spare the flash. A failure or a notice is written at once, as
 * long as its PD has not had too many written of late.
 */
#include <errno.h>
#include <lions.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "config.h"
#include "files.h"
#include "lib/timer.h"
#include "runtime/app.h"
#include "runtime/journal.h"
#include "runtime/macros.h"

#define URGENT_BURST 8
#define URGENT_COST_NS (10 * NS_PER_S)

typedef struct {
    uint64_t due_ns; /* 0 while it has nothing to save */
    uint64_t paid_ns;
} schedule_t;

static const keeper_config_t *config;
static journal_disk_t *disk;
static journal_cursor_t *saved; /* how far the disk has come */
static journal_cursor_t cursor;
static schedule_t schedules[PD_CHANNELS_MAX];
static uint64_t state_due_ns;
static bool is_failing;

static void tell_of_error(const char *what)
{
    char text[128];
    snprintf(text, sizeof(text), "%s: %s", what, strerror(errno));
    pd_notice(text);
}

static bool note_outcome(bool is_saved)
{
    if (!is_saved && !is_failing) {
        tell_of_error("cannot write the journal to its disk, and will keep trying");
    }
    is_failing = !is_saved;
    return is_saved;
}

static uint64_t after_interval(uint64_t now_ns)
{
    return now_ns + config->interval_s * NS_PER_S;
}

static void load(void)
{
    uint32_t boot;
    files_load_state(&boot, &disk->sent);
    for (int source = 0; source < journal_source_count(); source++) {
        uint32_t highest = files_load(source);
        boot = MAX(boot, highest);
    }
    disk->boot = boot + 1;
    note_outcome(files_save_state(disk->boot, disk->sent));
    journal_seek(saved, (journal_mark_t){disk->boot, 0});
}

static void save(int source)
{
    bool is_saved = note_outcome(files_save(source, &cursor));
    journal_cursor_t *from = is_saved ? &cursor : saved, *to = is_saved ? saved : &cursor;
    memcpy(to->places[source], from->places[source], sizeof(to->places[source]));
    schedules[source].due_ns = is_saved ? 0 : after_interval(timer_now_ns());
}

/* Returns when to look at this source again. */
static uint64_t serve_source(int source, bool is_last_chance)
{
    schedule_t *schedule = &schedules[source];
    journal_news_t news = journal_news(source, &cursor);
    if (news == JOURNAL_NO_NEWS) {
        schedule->due_ns = 0;
        return TIME_NEVER;
    }
    uint64_t now_ns = timer_now_ns();
    schedule->due_ns = schedule->due_ns != 0 ? schedule->due_ns : after_interval(now_ns);
    schedule->paid_ns = MAX(schedule->paid_ns, now_ns);
    uint64_t credit_ns = (URGENT_BURST - 1) * URGENT_COST_NS;
    uint64_t urgent_ns = schedule->paid_ns > credit_ns ? schedule->paid_ns - credit_ns : 0;
    urgent_ns = news == JOURNAL_URGENT_NEWS ? urgent_ns : TIME_NEVER;
    if (!is_last_chance && now_ns < MIN(schedule->due_ns, urgent_ns)) {
        return MIN(schedule->due_ns, urgent_ns);
    }
    schedule->paid_ns += now_ns >= urgent_ns ? URGENT_COST_NS : 0;
    save(source);
    return schedule->due_ns != 0 ? schedule->due_ns : TIME_NEVER;
}

static uint64_t serve_state(bool is_last_chance)
{
    if (config->sent == NULL) {
        return TIME_NEVER;
    }
    journal_mark_t sent = {.boot = config->sent->boot};
    atomic_thread_fence(memory_order_acquire);
    sent.uptime_ns = config->sent->uptime_ns;
    if (sent.boot == 0 ||
        (sent.boot == disk->sent.boot && sent.uptime_ns == disk->sent.uptime_ns)) {
        return TIME_NEVER;
    }
    uint64_t now_ns = timer_now_ns();
    state_due_ns = state_due_ns != 0 ? state_due_ns : after_interval(now_ns);
    if (!is_last_chance && now_ns < state_due_ns) {
        return state_due_ns;
    }
    if (!note_outcome(files_save_state(disk->boot, sent))) {
        return state_due_ns = after_interval(now_ns);
    }
    disk->sent = sent;
    state_due_ns = 0;
    return TIME_NEVER;
}

static void wait_for_news(int news, uint64_t due_ns)
{
    uint64_t now_ns = timer_now_ns();
    uint64_t wait_ms = (due_ns - MIN(due_ns, now_ns)) / NS_PER_MS + 1;
    int timeout_ms = due_ns == TIME_NEVER ? -1 : (int)wait_ms;
    poll(&(struct pollfd){.fd = news, .events = POLLIN}, 1, timeout_ms);
    read(news, &(char){0}, 1);
}

int main(void)
{
    config = app_part(KEEPER_PART);
    disk = journal_config->disk;
    PD_REQUIRE(sizeof(*saved) <= config->state.bytes);
    saved = (journal_cursor_t *)config->state.start;
    int news = lions_journal_open();
    bool has_disk = files_open();
    if (!has_disk) {
        tell_of_error("cannot use its partition, so the journal is lost at power-off");
    } else if (!disk->is_ready) {
        load();
    }
    disk->is_ready = true;
    journal_signal();
    cursor = *saved;
    while (has_disk) {
        bool is_last_chance = journal_writers_have_ended();
        journal_look(&cursor);
        uint64_t due_ns = serve_state(is_last_chance);
        for (int source = 0; source < journal_source_count(); source++) {
            uint64_t own_ns = serve_source(source, is_last_chance);
            due_ns = MIN(due_ns, own_ns);
        }
        if (is_last_chance) {
            break;
        }
        wait_for_news(news, due_ns);
    }
    return 0;
}
