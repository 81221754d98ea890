#include "runtime/journal.h"

#include "lib/timer.h"
#include "runtime/app.h"
#include "runtime/macros.h"

#define CHARACTER_BYTES_MAX 4

const journal_config_t *journal_config;
static bool is_muted;

void journal_signal(void)
{
    for (uint64_t left = journal_config->to_followers; left != 0; left &= left - 1) {
        microkit_notify(__builtin_ctzll(left));
    }
}

static void add(journal_kind_t kind, uint64_t uptime_ns, const char *text, size_t bytes)
{
    const journal_record_t record = {.uptime_ns = uptime_ns, .bytes = bytes, .kind = kind};
    journal_append(&journal_config->sources[journal_config->own].rings[JOURNAL_BY_APP], &record,
                   text);
    journal_signal();
}

static void add_line(uint64_t uptime_ns)
{
    journal_line_t *line = journal_config->line;
    size_t bytes = MIN(line->bytes, sizeof(line->text));
    bytes -= bytes > 0 && line->text[bytes - 1] == '\r';
    add(JOURNAL_OUTPUT, uptime_ns, line->text, bytes);
    line->bytes = 0;
}

void journal_init(void)
{
    journal_config = app_part(JOURNAL_PART);
    if (journal_config != NULL && journal_config->line->bytes > 0) {
        add_line(journal_config->line->uptime_ns);
    }
}

void journal_mute(bool mute)
{
    is_muted = mute;
}

/* A long line is cut between two characters. */
static bool fits(const journal_line_t *line, char byte)
{
    bool continues = ((uint8_t)byte & 0xc0) == 0x80;
    return line->bytes + (continues ? 1 : CHARACTER_BYTES_MAX) <= sizeof(line->text);
}

void journal_print(const char *text, size_t bytes)
{
    if (journal_config == NULL || is_muted) {
        return;
    }
    journal_line_t *line = journal_config->line;
    for (const char *end = text + bytes; text < end; text++) {
        if (*text == '\n' || !fits(line, *text)) {
            add_line(timer_now_ns());
        }
        if (*text != '\n') {
            line->text[line->bytes++] = *text;
        }
    }
    line->uptime_ns = timer_now_ns();
}

void journal_end_line(void)
{
    if (journal_config != NULL && journal_config->line->bytes > 0) {
        add_line(timer_now_ns());
    }
}

void journal_add_failure(journal_kind_t kind, const char *text, size_t bytes)
{
    if (journal_config != NULL) {
        journal_end_line();
        add(kind, timer_now_ns(), text, MIN(bytes, JOURNAL_TEXT_BYTES_MAX));
    }
}
