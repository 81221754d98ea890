/*
 * For each line of hexadecimal that it reads: checks that the text comes back from a line of the
 * journal's files, offers the text itself as such a line, and prints its syslog messages.
 */
#include <assert.h>
#include <stdlib.h>

#include "apps/journal-keeper/lines.c"   // NOLINT(bugprone-suspicious-include)
#include "apps/journal-syslog/message.c" // NOLINT(bugprone-suspicious-include)

static journal_entry_t entry = {
    .name = "web",
    .mark = {7, 12340000000},
    .time_ns = 1800000000123456789,
};

const char *journal_kind_name(journal_kind_t kind)
{
    return kind == JOURNAL_OUTPUT ? "output" : "other";
}

static void check_lines(void)
{
    static char line[LINE_BYTES_MAX + 1], text[JOURNAL_TEXT_BYTES_MAX];
    journal_record_t record;
    size_t bytes = line_from_entry(&entry, line);
    line[bytes] = '\0';
    assert(strchr(line, '\n') == line + bytes - 1 && line_to_record(line, &record, text));
    assert(record.boot == entry.mark.boot && record.uptime_ns == entry.mark.uptime_ns);
    assert(record.time_ns == entry.time_ns && record.kind == entry.kind);
    assert(record.bytes == entry.bytes && memcmp(text, entry.text, entry.bytes) == 0);

    char *damaged = strndup(line, rand() % bytes); /* on the heap, so that an overrun shows */
    assert(!line_to_record(damaged, &record, text));
    free(damaged);
    memcpy(line + rand() % 50, entry.text, entry.bytes + 1);
    damaged = strdup(line);
    line_to_record(damaged, &record, text);
    free(damaged);
}

int main(void)
{
    static char digits[2 * JOURNAL_TEXT_BYTES_MAX + 2];
    while (fgets(digits, sizeof(digits), stdin) != NULL) {
        entry.bytes = strlen(digits) / 2;
        for (size_t index = 0; index < entry.bytes; index++) {
            entry.text[index] =
                (char)strtoul((char[]){digits[2 * index], digits[2 * index + 1], 0}, 0, 16);
        }
        entry.text[entry.bytes] = '\0';
        check_lines();
        size_t offset = 0;
        do {
            char message[MESSAGE_BYTES_MIN];
            size_t bytes = message_from_entry(&entry, "board", &offset, message, sizeof(message));
            printf("%.*s\n", (int)bytes, message);
        } while (offset < entry.bytes);
        printf("\n");
    }
}
