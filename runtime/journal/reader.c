#include "runtime/journal/reader.h"

#include "lib/timer.h"
#include "runtime/clock.h"
#include "runtime/journal.h"
#include "runtime/macros.h"
#include "runtime/supervisor.h"

#define DISK_PATIENCE_NS (30 * NS_PER_S)

/* A source's rings are numbered by their writer, each one's output before its failures. */
static journal_writer_t writer_of(int ring)
{
    return ring / 2;
}

static bool holds_failures(int ring)
{
    return ring % 2 != 0;
}

static region_t memory_of(int source, int ring)
{
    const journal_rings_t *rings = &journal_config->sources[source].rings[writer_of(ring)];
    return holds_failures(ring) ? rings->failures : rings->output;
}

int journal_source_count(void)
{
    return journal_config == NULL ? 0 : (int)journal_config->source_count;
}

const char *journal_source_name(int source)
{
    return journal_config->sources[source].name;
}

int journal_find(const char *name)
{
    int source = journal_source_count() - 1;
    while (source >= 0 && strcmp(journal_source_name(source), name) != 0) {
        source--;
    }
    return source;
}

const char *journal_kind_name(journal_kind_t kind)
{
    static const char *const names[JOURNAL_KINDS] = {"output",   "notice", "exception", "exit",
                                                     "watchdog", "fault",  "panic",     "kill"};
    return names[kind];
}

bool journal_is_ready(void)
{
    static uint64_t first_asked_ns;
    if (journal_config == NULL || journal_config->disk == NULL || journal_config->disk->is_ready) {
        return true;
    }
    first_asked_ns = first_asked_ns != 0 ? first_asked_ns : timer_now_ns();
    return timer_now_ns() - first_asked_ns >= DISK_PATIENCE_NS;
}

journal_mark_t journal_now(void)
{
    const journal_disk_t *disk = journal_config != NULL ? journal_config->disk : NULL;
    return (journal_mark_t){disk != NULL ? disk->boot : 0, timer_now_ns()};
}

static bool is_before(journal_mark_t mark, journal_mark_t other)
{
    return mark.boot != other.boot ? mark.boot < other.boot : mark.uptime_ns < other.uptime_ns;
}

/* An app can misdate its own entries, but not into the future, where they would mislead a seek. */
static journal_mark_t mark_of(const journal_record_t *record, int ring, journal_mark_t now)
{
    if (writer_of(ring) == JOURNAL_BY_KEEPER) {
        return (journal_mark_t){record->boot, record->uptime_ns};
    }
    return (journal_mark_t){now.boot, MIN(record->uptime_ns, now.uptime_ns)};
}

/* Only the supervisor can say that an app has faulted. */
static journal_kind_t kind_of(const journal_record_t *record, int ring)
{
    bool is_apps = writer_of(ring) == JOURNAL_BY_APP;
    if (!holds_failures(ring)) {
        return !is_apps && record->kind == JOURNAL_NOTICE ? JOURNAL_NOTICE : JOURNAL_OUTPUT;
    }
    bool is_allowed = journal_is_failure(record->kind) &&
                      record->kind < (is_apps ? JOURNAL_FAULT : JOURNAL_KINDS);
    return is_allowed ? record->kind : JOURNAL_EXCEPTION;
}

static void look_at(int source, int ring, journal_place_t *place)
{
    if (memory_of(source, ring).start != NULL) {
        journal_look_at(memory_of(source, ring), place);
    }
}

void journal_look(journal_cursor_t *cursor)
{
    for (int source = 0; source < journal_source_count(); source++) {
        for (int ring = 0; ring < JOURNAL_RINGS; ring++) {
            look_at(source, ring, &cursor->places[source][ring]);
        }
    }
}

journal_news_t journal_news(int source, const journal_cursor_t *cursor)
{
    journal_news_t news = JOURNAL_NO_NEWS;
    for (int ring = 0; ring < JOURNAL_RINGS; ring++) {
        if (cursor->places[source][ring].position < cursor->places[source][ring].end) {
            bool is_urgent = holds_failures(ring) || writer_of(ring) == JOURNAL_BY_SUPERVISOR;
            news = is_urgent ? JOURNAL_URGENT_NEWS : MAX(news, JOURNAL_MERE_OUTPUT);
        }
    }
    return news;
}

bool journal_writers_have_ended(void)
{
    for (uint64_t left = journal_config->awaited; left != 0; left &= left - 1) {
        supervisor_status_t status;
        if (!supervisor_status(__builtin_ctzll(left), &status) || status.state < CHILD_ENDED) {
            return false;
        }
    }
    return true;
}

void journal_seek(journal_cursor_t *cursor, journal_mark_t mark)
{
    memset(cursor, 0, sizeof(*cursor));
    journal_look(cursor);
    journal_mark_t now = journal_now();
    mark = is_before(now, mark) ? (journal_mark_t){0} : mark;
    for (int source = 0; source < journal_source_count(); source++) {
        for (int ring = 0; ring < JOURNAL_RINGS; ring++) {
            journal_place_t *place = &cursor->places[source][ring];
            journal_record_t record;
            while (journal_peek(memory_of(source, ring), place, &record, NULL) &&
                   !is_before(mark, mark_of(&record, ring, now))) {
                journal_pass(place, &record);
            }
        }
    }
}

/* This boot's entries are dated as they are read, so they are right once the clock has been set. */
static bool take_from(int source, int ring, journal_place_t *place, journal_entry_t *entry)
{
    journal_record_t record;
    if (!journal_peek(memory_of(source, ring), place, &record, entry->text)) {
        return false;
    }
    journal_mark_t now = journal_now();
    entry->name = journal_source_name(source);
    entry->source = source;
    entry->mark = mark_of(&record, ring, now);
    entry->time_ns = writer_of(ring) == JOURNAL_BY_KEEPER
                         ? record.time_ns
                         : clock_time_ns() - (now.uptime_ns - entry->mark.uptime_ns);
    entry->kind = kind_of(&record, ring);
    entry->is_failure = holds_failures(ring);
    entry->follows_gap = place->follows_gap;
    entry->bytes = record.bytes;
    entry->text[record.bytes] = '\0';
    journal_pass(place, &record);
    return true;
}

typedef struct {
    int source, ring;
    journal_mark_t mark;
} oldest_t;

static void find_older(int source, journal_cursor_t *cursor, journal_mark_t now, oldest_t *oldest)
{
    for (int ring = 0; ring < JOURNAL_RINGS; ring++) {
        journal_record_t record;
        if (journal_peek(memory_of(source, ring), &cursor->places[source][ring], &record, NULL) &&
            (oldest->source < 0 || is_before(mark_of(&record, ring, now), oldest->mark))) {
            *oldest = (oldest_t){source, ring, mark_of(&record, ring, now)};
        }
    }
}

bool journal_take(int wanted, journal_cursor_t *cursor, journal_entry_t *entry)
{
    oldest_t oldest;
    do { /* It may be overwritten between the two steps. */
        oldest = (oldest_t){.source = -1};
        journal_mark_t now = journal_now();
        for (int source = 0; source < journal_source_count(); source++) {
            if (wanted == source || wanted == JOURNAL_EVERY_SOURCE) {
                find_older(source, cursor, now, &oldest);
            }
        }
    } while (oldest.source >= 0 && !take_from(oldest.source, oldest.ring,
                                              &cursor->places[oldest.source][oldest.ring], entry));
    return oldest.source >= 0;
}

bool journal_read_from(int source, journal_cursor_t *cursor, journal_entry_t *entry)
{
    if (!journal_is_ready()) {
        return false;
    }
    if (journal_take(source, cursor, entry)) {
        return true;
    }
    journal_look(cursor);
    return journal_take(source, cursor, entry);
}

bool journal_read(journal_cursor_t *cursor, journal_entry_t *entry)
{
    return journal_read_from(JOURNAL_EVERY_SOURCE, cursor, entry);
}

bool journal_last_failure(int source, journal_entry_t *entry)
{
    static journal_entry_t next;
    bool is_found = false;
    for (int ring = 0; ring < JOURNAL_RINGS; ring++) {
        journal_place_t place = {0};
        look_at(source, ring, &place);
        while (holds_failures(ring) && take_from(source, ring, &place, &next)) {
            if (!is_found || !is_before(next.mark, entry->mark)) {
                *entry = next;
                is_found = true;
            }
        }
    }
    return is_found;
}
