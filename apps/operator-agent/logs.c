/* `lionpy logs`: sends the journal from a place that the operator names, and then follows it. */
#include <string.h>

#include "apps/operator-agent/agent.h"
#include "apps/operator-agent/session.h"
#include "runtime/macros.h"

static struct {
    log_record_t record;
    char text[JOURNAL_TEXT_BYTES_MAX];
} outgoing;
static journal_entry_t entry;

_Static_assert(sizeof(outgoing) <= FRAME_PAYLOAD_BYTES_MAX, "an entry must fit in one frame");

static bool refuse_name(session_t *session)
{
    refusal_t known = {0};
    for (int source = 0; source < journal_source_count(); source++) {
        list_name(known.text, journal_source_name(source));
    }
    return session_refuse(session, REFUSED_NO_SUCH_APP, known.text);
}

static bool start(session_t *session, const frame_t *request)
{
    if (!agent_config->allows_logs) {
        return session_refuse(session, REFUSED_NOT_ALLOWED, "");
    }
    size_t at = sizeof(logs_request_t);
    if (request->bytes < at || (request->bytes - at) % OPERATOR_NAME_BYTES != 0) {
        return session_refuse(session, REFUSED_NOT_UNDERSTOOD, "");
    }
    memcpy(&session->logs.request, request->payload, at);
    session->logs.sources = request->bytes == at ? UINT64_MAX : 0;
    for (; at < request->bytes; at += OPERATOR_NAME_BYTES) {
        char name[OPERATOR_NAME_BYTES + 1] = "";
        memcpy(name, request->payload + at, OPERATOR_NAME_BYTES);
        int source = journal_find(name);
        if (source < 0) {
            return refuse_name(session);
        }
        session->logs.sources |= UINT64_C(1) << source;
    }
    agent_note("%s reads the journal, from %s", session->who->name, session->address);
    return true;
}

/* Of those that were there at the cursor's last look. */
static bool take_wanted(const session_t *session, journal_cursor_t *cursor)
{
    while (journal_take(JOURNAL_EVERY_SOURCE, cursor, &entry)) {
        if (session->logs.sources >> entry.source & 1) {
            return true;
        }
    }
    return false;
}

static log_place_t place_of(journal_mark_t mark)
{
    return (log_place_t){agent_memory->power_on, mark.boot, mark.uptime_ns};
}

/* Two boots have one number if the journal has no disk, or if the first never reached the disk. */
static journal_mark_t mark_of(log_place_t place)
{
    journal_mark_t now = journal_now();
    bool is_mistakable = place.power_on != agent_memory->power_on && place.boot >= now.boot;
    return is_mistakable ? (journal_mark_t){now.boot, 0}
                         : (journal_mark_t){place.boot, place.uptime_ns};
}

static void find_start(session_t *session)
{
    static journal_cursor_t scout;
    journal_mark_t mark = mark_of(session->logs.request.after);
    journal_seek(&session->logs.cursor, mark);
    scout = session->logs.cursor;
    uint64_t count = 0;
    while (take_wanted(session, &scout)) {
        count++;
    }
    for (; count > session->logs.request.history && take_wanted(session, &session->logs.cursor);
         count--) {
        mark = entry.mark;
    }
    log_place_t place = place_of(mark);
    frames_add(&session->out, FRAME_FOLLOWING, &place, sizeof(place));
}

static void send_entry(session_t *session)
{
    outgoing.record = (log_record_t){
        .place = place_of(entry.mark),
        .time_ns = entry.time_ns,
        .is_failure = entry.is_failure,
        .follows_gap = entry.follows_gap,
    };
    strncpy(outgoing.record.name, entry.name, sizeof(outgoing.record.name) - 1);
    strncpy(outgoing.record.kind, journal_kind_name(entry.kind), sizeof(outgoing.record.kind) - 1);
    size_t bytes = MIN(entry.bytes, sizeof(outgoing.text));
    memcpy(outgoing.text, entry.text, bytes);
    frames_add(&session->out, FRAME_RECORD, &outgoing, sizeof(outgoing.record) + bytes);
}

static bool tell(session_t *session)
{
    if (!journal_is_ready()) {
        return false;
    }
    if (!session->logs.is_placed) {
        session->logs.is_placed = true;
        find_start(session);
        return true;
    }
    bool has_entry = take_wanted(session, &session->logs.cursor);
    if (!has_entry && !session->logs.has_caught_up) {
        session->logs.has_caught_up = true;
        frames_add(&session->out, FRAME_CAUGHT_UP, "", 0);
        return true;
    }
    if (!has_entry) {
        journal_look(&session->logs.cursor);
        has_entry = take_wanted(session, &session->logs.cursor);
    }
    if (has_entry) {
        send_entry(session);
    }
    return has_entry;
}

const service_t logs_service = {.start = start, .tell = tell};
