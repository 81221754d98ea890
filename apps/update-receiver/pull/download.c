#include "apps/update-receiver/pull/download.h"

#include <stdio.h>

#include "apps/update-receiver/pull/fetch.h"
#include "apps/update-receiver/pull/news.h"
#include "apps/update-receiver/receiver.h"
#include "runtime/macros.h"

static struct {
    update_header_t header; /* as the index gave it */
    body_t body;
    size_t furthest_bytes;
    validator_t validator;
    bool is_pieced; /* from several replies, so that the server's file may be good though ours is
                       not */
} held;

static size_t file_bytes(const index_entry_t *entry)
{
    return sizeof(entry->header) + entry->header.bundle_bytes;
}

static bool holds(const index_entry_t *entry)
{
    return memcmp(&held.header, &entry->header, sizeof(held.header)) == 0;
}

static size_t held_bytes(const index_entry_t *entry)
{
    return holds(entry) ? held.body.bytes : 0;
}

static void write_range(char *fields, size_t bytes)
{
    size_t used = snprintf(fields, bytes, "Range: bytes=%zu-\r\n", held.body.bytes);
    if (held.validator.kind >= VALIDATOR_DATE) { /* If-Range does not take a weak tag. */
        snprintf(fields + used, bytes - used, "If-Range: %s\r\n", held.validator.text);
    }
}

static const char *start_afresh(const index_entry_t *entry, const response_head_t *head)
{
    if (head->has_length && head->length != file_bytes(entry)) {
        return "the server's file is not of the size that was signed";
    }
    if (held_bytes(entry) > 0) {
        news_of(entry, "%s, so the download starts again",
                validators_agree(&held.validator, &head->validator) ? "the server cannot resume"
                                                                    : "the file has changed");
    } else {
        news_of(entry, "downloading %zu bytes", file_bytes(entry));
    }
    held.furthest_bytes = holds(entry) ? held.furthest_bytes : 0;
    held.header = entry->header;
    held.body = (body_t){receiver_config()->pull.download.start, 0, file_bytes(entry)};
    held.validator = head->validator;
    held.is_pieced = false;
    return NULL;
}

/* Some servers heed Range and not If-Range, so the validator is compared here too. */
static const char *resume(const index_entry_t *entry, const response_head_t *head)
{
    bool is_other = head->validator.kind == held.validator.kind &&
                    !validators_agree(&head->validator, &held.validator);
    if (head->status != 206 || is_other || !head->has_range ||
        head->range_first > held.body.bytes ||
        (head->range_total != 0 && head->range_total != held.body.capacity)) {
        held.body.bytes = 0;
        return "the server sent a part that does not fit, so the download will start again";
    }
    held.body.bytes = head->range_first;
    held.is_pieced = true;
    news_of(entry, "resuming at byte %zu of %zu", held.body.bytes, held.body.capacity);
    return NULL;
}

static download_result_t failed(const char *problem)
{
    return (download_result_t){.end = DOWNLOAD_FAILED, .problem = problem};
}

static download_result_t read_body(const response_t *response)
{
    download_result_t result = failed(fetch_body(&held.body));
    result.has_advanced = held.body.bytes > held.furthest_bytes;
    held.furthest_bytes = MAX(held.furthest_bytes, held.body.bytes);
    bool is_whole = held.body.bytes == held.body.capacity && !response->has_overflowed;
    if (is_whole && memcmp(held.body.start, &held.header, sizeof(held.header)) == 0) {
        result.end = DOWNLOAD_WHOLE;
    } else if (is_whole || response->has_overflowed ||
               (response->is_complete && response->head.status == 200)) {
        result.end = DOWNLOAD_WRONG;
    } else if (result.problem == NULL) {
        result.problem = "the server sent less than was asked for";
    }
    return result;
}

static download_result_t read_reply(const index_entry_t *entry, const validator_t *bad)
{
    const response_head_t *head = &fetch_response()->head;
    bool is_bad =
        head->status == 304 || (head->status == 200 && validators_agree(bad, &head->validator));
    if (bad->kind != VALIDATOR_NONE && is_bad) {
        return (download_result_t){.end = DOWNLOAD_UNCHANGED};
    }
    const char *problem;
    if (head->status == 200) {
        problem = start_afresh(entry, head);
    } else if ((head->status == 206 || head->status == 416) && held_bytes(entry) > 0) {
        problem = resume(entry, head);
    } else {
        problem = fetch_bad_status();
    }
    return problem != NULL ? failed(problem) : read_body(fetch_response());
}

download_result_t download(const index_entry_t *entry, const validator_t *bad)
{
    if (file_bytes(entry) > receiver_config()->pull.download.bytes) {
        return failed("the board has no room to download it");
    }
    if (held_bytes(entry) == file_bytes(entry)) { /* The updater could not take it last time. */
        return (download_result_t){.end = DOWNLOAD_WHOLE};
    }
    char fields[FETCH_FIELDS_BYTES];
    if (held_bytes(entry) > 0) {
        write_range(fields, sizeof(fields));
    } else {
        fetch_unless_unchanged(bad, fields, sizeof(fields));
    }
    const char *problem = fetch_head(entry->file, fields);
    download_result_t result = problem != NULL ? failed(problem) : read_reply(entry, bad);
    fetch_end();
    return result;
}

const update_t *download_update(void)
{
    return (const update_t *)held.body.start;
}

validator_t download_discard(void)
{
    validator_t known = held.is_pieced ? (validator_t){0} : held.validator;
    memset(&held, 0, sizeof(held));
    return known;
}
