/* A target for libFuzzer. An input's first byte chooses the index, a URL or a server's reply. */
#include <assert.h>
#include <stdlib.h>

#include "apps/update-receiver/pull/index.h"
#include "apps/update-receiver/pull/response.h"

#define BODY_BYTES 64

static bool is_within(const char *text, char least)
{
    for (; *text != '\0'; text++) {
        if (*text < least || *text > '~') {
            return false;
        }
    }
    return true;
}

static void fuzz_index(span_t text)
{
    static index_t index;
    if (index_parse(&index, text) != NULL) {
        return;
    }
    for (const index_entry_t *entry = index.entries; entry < index.entries + index.count; entry++) {
        assert(entry->share <= SHARE_ALL && is_within(entry->file, '-') && entry->file[0] != '.');
        assert(strpbrk(entry->file, "/:?") == NULL);
        index_is_superseded(&index, entry, 1);
    }
}

/* Nothing that a link holds can end the request's line, or add a field. */
static void fuzz_links(span_t text)
{
    url_t url = {0};
    while (text.bytes > 0 && url_follow(&url, span_cut(&text, '|')) == NULL) {
        assert(url.port != 0 && url.host[0] != '\0' && is_within(url.host, '-'));
        assert(url.path[0] == '/' && is_within(url.path, '!'));
    }
}

typedef struct {
    response_t response;
    uint8_t data[BODY_BYTES];
    body_t body;
    bool has_failed;
} reading_t;

static void read_reply(reading_t *reading, span_t text, size_t piece_bytes)
{
    response_t *response = &reading->response;
    response_init(response);
    reading->body = (body_t){reading->data, 0, BODY_BYTES};
    reading->has_failed = false;
    while (text.bytes > 0 && !reading->has_failed && !response->is_complete) {
        size_t bytes = text.bytes < piece_bytes ? text.bytes : piece_bytes;
        char *copy = memcpy(malloc(bytes), text.start, bytes); /* so that ASan sees its ends */
        span_t piece = {copy, bytes};
        text = span_after(text, bytes);
        bool had_head = response->has_head;
        reading->has_failed = response_feed(response, &piece, &reading->body) != NULL;
        if (!reading->has_failed && !had_head && response->has_head) {
            reading->has_failed = response_feed(response, &piece, &reading->body) != NULL;
        }
        assert(reading->has_failed || response->is_complete || piece.bytes == 0);
        free(copy);
    }
    if (!reading->has_failed && !response->is_complete) {
        response_note_close(response);
    }
    assert(is_within(response->head.validator.text, ' '));
}

/* How the network divides a reply makes no difference to what it means. */
static void fuzz_reply(span_t text, size_t piece_bytes)
{
    static reading_t whole, pieced;
    read_reply(&whole, text, SIZE_MAX);
    read_reply(&pieced, text, piece_bytes);
    if (whole.response.is_complete && pieced.response.is_complete) {
        const response_head_t *one = &whole.response.head, *other = &pieced.response.head;
        assert(one->status == other->status && one->range_first == other->range_first);
        assert(one->retry_after_s == other->retry_after_s);
        assert(strcmp(one->location, other->location) == 0);
        assert(strcmp(one->validator.text, other->validator.text) == 0);
        assert(whole.body.bytes == pieced.body.bytes);
        assert(memcmp(whole.data, pieced.data, whole.body.bytes) == 0);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    if (bytes == 0) {
        return 0;
    }
    span_t text = {(const char *)data + 1, bytes - 1};
    if (data[0] == 'i') {
        fuzz_index(text);
    } else if (data[0] == 'u') {
        fuzz_links(text);
    } else {
        fuzz_reply(text, 1 + data[0] % 16);
    }
    return 0;
}
