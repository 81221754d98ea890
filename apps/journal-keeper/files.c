#include "files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "config.h"
#include "lines.h"
#include "posix/lions/replace_file.h"
#include "runtime/fs/disk.h"
#include "runtime/journal.h"
#include "runtime/macros.h"

#define STATE_FILE KEEPER_FOLDER "/state"
#define PATH_BYTES (sizeof(KEEPER_FOLDER) + PD_NAME_BYTES + 16)
#define FILES_PER_SOURCE 4
#define FILE_OVERHEAD_BYTES 4096 /* the rest of its last block */

typedef struct {
    int source;
    bool holds_failures;
    int descriptor; /* -1 until an entry needs it */
    uint64_t bytes;
} log_t;

static uint64_t wanted_bytes, spare_bytes; /* for all the files */
static char line[LINE_BYTES_MAX + 1];
static journal_entry_t entry;

static const journal_rings_t *rings_of(int source)
{
    return &journal_config->sources[source].rings[JOURNAL_BY_KEEPER];
}

/* An entry takes more room as a line than in a ring, and one file should be able to fill that. */
static uint64_t wanted_file_bytes(int source, bool holds_failures)
{
    return 2 * (holds_failures ? rings_of(source)->failures : rings_of(source)->output).bytes;
}

static uint64_t file_bytes_max(const log_t *log)
{
    uint64_t wanted = wanted_file_bytes(log->source, log->holds_failures);
    return wanted_bytes <= spare_bytes ? wanted : wanted * spare_bytes / wanted_bytes;
}

static const char *path_of(char path[PATH_BYTES], int source, bool holds_failures, bool is_older)
{
    snprintf(path, PATH_BYTES, KEEPER_FOLDER "/%s.%s%s", journal_source_name(source),
             holds_failures ? "failures" : "output", is_older ? ".1" : "");
    return path;
}

bool files_open(void)
{
    struct stat status;
    disk_t *disk;
    if (stat(KEEPER_FOLDER, &status) != 0 || disk_find(0, &disk) != 0) {
        return false;
    }
    for (int source = 0; source < journal_source_count(); source++) {
        wanted_bytes += 2 * (wanted_file_bytes(source, false) + wanted_file_bytes(source, true));
    }
    /* A quarter is for folders, for blocks that are being copied, and for PDs that are gone. */
    uint64_t usable = disk->bytes / 4 * 3;
    uint64_t overhead = (uint64_t)journal_source_count() * FILES_PER_SOURCE * FILE_OVERHEAD_BYTES;
    spare_bytes = usable - MIN(usable / 2, overhead);
    return true;
}

static uint32_t load_file(int source, const char *path)
{
    uint32_t boot = 0;
    FILE *file = fopen(path, "r");
    if (file == NULL) {
        return boot;
    }
    while (fgets(line, sizeof(line), file) != NULL) {
        journal_record_t record;
        if (line_to_record(line, &record, entry.text)) {
            journal_append(rings_of(source), &record, entry.text);
            boot = MAX(boot, record.boot);
        }
    }
    fclose(file);
    return boot;
}

/* Of what a keeper that was restarted in the middle of loading has left. */
static void empty(region_t memory)
{
    journal_ring_in(memory)->head = journal_ring_in(memory)->tail;
}

uint32_t files_load(int source)
{
    empty(rings_of(source)->output);
    empty(rings_of(source)->failures);
    uint32_t highest = 0;
    for (int number = 0; number < FILES_PER_SOURCE; number++) {
        char path[PATH_BYTES];
        uint32_t boot = load_file(source, path_of(path, source, number >= 2, number % 2 == 0));
        highest = MAX(highest, boot);
    }
    return highest;
}

static bool open_log(log_t *log)
{
    char path[PATH_BYTES];
    path_of(path, log->source, log->holds_failures, false);
    log->descriptor = open(path, O_WRONLY | O_CREAT | O_APPEND, 0666);
    off_t end = log->descriptor < 0 ? -1 : lseek(log->descriptor, 0, SEEK_END);
    log->bytes = end;
    return end >= 0;
}

static bool close_log(log_t *log)
{
    int descriptor = log->descriptor;
    log->descriptor = -1;
    return descriptor < 0 || close(descriptor) == 0;
}

static bool rotate(log_t *log)
{
    char path[PATH_BYTES], older[PATH_BYTES];
    path_of(path, log->source, log->holds_failures, false);
    path_of(older, log->source, log->holds_failures, true);
    return close_log(log) && rename(path, older) == 0 && open_log(log);
}

static bool add_line(log_t *log, size_t bytes)
{
    if (log->descriptor < 0 && !open_log(log)) {
        return false;
    }
    if (log->bytes > 0 && log->bytes + bytes > file_bytes_max(log) && !rotate(log)) {
        return false;
    }
    log->bytes += bytes;
    return write(log->descriptor, line, bytes) == (ssize_t)bytes;
}

bool files_save(int source, journal_cursor_t *cursor)
{
    log_t output = {source, false, -1, 0};
    log_t failures = {source, true, -1, 0};
    bool is_saved = true;
    while (is_saved && journal_take(source, cursor, &entry)) {
        is_saved = add_line(entry.is_failure ? &failures : &output, line_from_entry(&entry, line));
    }
    /* In this order, a failure is never on the disk without the output that led to it. */
    is_saved &= close_log(&output);
    return close_log(&failures) && is_saved;
}

void files_load_state(uint32_t *boot, journal_mark_t *sent)
{
    FILE *file = fopen(STATE_FILE, "r");
    char *rest = file != NULL && fgets(line, sizeof(line), file) != NULL ? line : "";
    *boot = strtoul(rest, &rest, 10) % INT32_MAX;
    sent->boot = strtoul(rest, &rest, 10);
    sent->uptime_ns = strtoull(rest, &rest, 10);
    if (file != NULL) {
        fclose(file);
    }
}

bool files_save_state(uint32_t boot, journal_mark_t sent)
{
    int bytes =
        sprintf(line, "%" PRIu32 " %" PRIu32 " %" PRIu64 "\n", boot, sent.boot, sent.uptime_ns);
    return replace_file(STATE_FILE, line, bytes) == 0;
}
