#include "message.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "runtime/utf8.h"

#define FACILITY_USER 1
#define SEVERITY_ERROR 3
#define SEVERITY_NOTICE 5
#define SEVERITY_INFORMATION 6
#define YEAR_2000_S 946684800 /* A board that says less has no clock, or has not set it. */
#define ESCAPE_BYTES 4
#define STAMP_BYTES 32

static const char *stamp_of(uint64_t time_ns, char stamp[STAMP_BYTES])
{
    time_t seconds = (time_t)(time_ns / 1000000000);
    struct tm parts;
    if (seconds < YEAR_2000_S || gmtime_r(&seconds, &parts) == NULL) {
        return "-";
    }
    size_t bytes = strftime(stamp, STAMP_BYTES, "%Y-%m-%dT%H:%M:%S", &parts);
    snprintf(stamp + bytes, STAMP_BYTES - bytes, ".%06uZ", (unsigned)(time_ns / 1000 % 1000000));
    return stamp;
}

static size_t write_header(const journal_entry_t *entry, const char *hostname, char *message)
{
    int severity = entry->is_failure               ? SEVERITY_ERROR
                   : entry->kind == JOURNAL_NOTICE ? SEVERITY_NOTICE
                                                   : SEVERITY_INFORMATION;
    char stamp[STAMP_BYTES];
    char boot[12] = "-";
    if (entry->mark.boot != 0) {
        snprintf(boot, sizeof(boot), "%" PRIu32, entry->mark.boot);
    }
    return sprintf(message, "<%d>1 %s %.128s %.48s %s %s [meta sysUpTime=\"%" PRIu64 "\"] ",
                   8 * FACILITY_USER + severity, stamp_of(entry->time_ns, stamp), hostname,
                   entry->name, boot, journal_kind_name(entry->kind),
                   entry->mark.uptime_ns / 10000000);
}

/* Controls, what breaks a line or turns its direction, and the mark that a message is UTF-8. */
static bool is_text(uint32_t character)
{
    return character >= ' ' && !(character >= 0x7f && character < 0xa0) &&
           !(character >= 0x2028 && character <= 0x202e) &&
           !(character >= 0x2066 && character <= 0x2069) && character != 0xfeff;
}

/* The length of the character at `text`, or 0 if that is not text in UTF-8. */
static size_t character_bytes(const char *text, const char *end)
{
    uint32_t character;
    size_t bytes = utf8_decode(text, end, &character);
    return is_text(character) ? bytes : 0;
}

size_t message_from_entry(const journal_entry_t *entry, const char *hostname, size_t *offset,
                          char *message, size_t room)
{
    size_t length = write_header(entry, hostname, message);
    while (*offset < entry->bytes && length + ESCAPE_BYTES < room) {
        const char *text = entry->text + *offset;
        size_t bytes = character_bytes(text, entry->text + entry->bytes);
        memcpy(message + length, text, bytes);
        length += bytes > 0 ? bytes : (size_t)sprintf(message + length, "#%03o", (uint8_t)*text);
        *offset += bytes > 0 ? bytes : 1;
    }
    return length;
}
