#include "lines.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define NS_PER_SECOND UINT64_C(1000000000)

size_t line_from_entry(const journal_entry_t *entry, char line[LINE_BYTES_MAX])
{
    char *end = line;
    end += sprintf(end, "%" PRIu32 " %" PRIu64 ".%09" PRIu64 " %" PRIu64 ".%09" PRIu64 " %s ",
                   entry->mark.boot, entry->mark.uptime_ns / NS_PER_SECOND,
                   entry->mark.uptime_ns % NS_PER_SECOND, entry->time_ns / NS_PER_SECOND,
                   entry->time_ns % NS_PER_SECOND, journal_kind_name(entry->kind));
    for (size_t index = 0; index < entry->bytes; index++) {
        uint8_t byte = entry->text[index];
        if (byte == '\n' || byte == '\\') {
            *end++ = '\\';
            *end++ = byte == '\n' ? 'n' : '\\';
        } else if (byte < ' ' || byte == 0x7f) {
            end += sprintf(end, "\\x%02x", byte);
        } else {
            *end++ = (char)byte;
        }
    }
    *end++ = '\n';
    return end - line;
}

static bool take_number(const char **line, char follower, uint64_t *number)
{
    char *end;
    *number = strtoull(*line, &end, 10);
    bool is_whole = isdigit((uint8_t)**line) && *end == follower;
    *line = end + is_whole;
    return is_whole;
}

static bool take_time(const char **line, uint64_t *time_ns)
{
    uint64_t seconds;
    bool is_whole = take_number(line, '.', &seconds) && take_number(line, ' ', time_ns);
    *time_ns += seconds * NS_PER_SECOND;
    return is_whole;
}

static bool take_kind(const char **line, uint16_t *kind)
{
    for (*kind = 0; *kind < JOURNAL_KINDS; ++*kind) {
        size_t bytes = strlen(journal_kind_name(*kind));
        if (strncmp(*line, journal_kind_name(*kind), bytes) == 0 && (*line)[bytes] == ' ') {
            *line += bytes + 1;
            return true;
        }
    }
    return false;
}

/* -1 if there is none. */
static int take_byte(const char **line)
{
    const char *at = *line;
    if (at[0] != '\\') {
        *line += 1;
        return at[0] != '\0' ? (uint8_t)at[0] : -1;
    }
    if (at[1] == 'n' || at[1] == '\\') {
        *line += 2;
        return at[1] == 'n' ? '\n' : '\\';
    }
    if (at[1] != 'x' || !isxdigit((uint8_t)at[2]) || !isxdigit((uint8_t)at[3])) {
        return -1;
    }
    *line += 4;
    return (int)strtoul((char[]){at[2], at[3], '\0'}, NULL, 16);
}

bool line_to_record(const char *line, journal_record_t *record, char text[JOURNAL_TEXT_BYTES_MAX])
{
    uint64_t boot;
    *record = (journal_record_t){0};
    if (!take_number(&line, ' ', &boot) || boot >= INT32_MAX ||
        !take_time(&line, &record->uptime_ns) || !take_time(&line, &record->time_ns) ||
        !take_kind(&line, &record->kind)) {
        return false;
    }
    record->boot = boot;
    while (*line != '\n') {
        int byte = take_byte(&line);
        if (byte < 0 || record->bytes == JOURNAL_TEXT_BYTES_MAX) {
            return false;
        }
        text[record->bytes++] = (char)byte;
    }
    return true;
}
