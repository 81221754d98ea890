#include "apps/update-receiver/pull/index.h"

static bool parse_file_name(span_t text, char name[INDEX_FILE_NAME_BYTES])
{
    if (text.bytes == 0 || text.bytes >= INDEX_FILE_NAME_BYTES || text.start[0] == '.') {
        return false;
    }
    memcpy(name, text.start, text.bytes);
    name[text.bytes] = '\0';
    const char *allowed = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._";
    return strspn(name, allowed) == text.bytes;
}

/* 10%, 2.5% or 0.25% */
static bool parse_share(span_t text, uint32_t *share)
{
    uint64_t whole, fraction = 0;
    if (!span_take_number(&text, &whole) || whole > 100) {
        return false;
    }
    if (span_skip(&text, SPAN("."))) {
        size_t before = text.bytes;
        if (!span_take_number(&text, &fraction) || before - text.bytes > 2) {
            return false;
        }
        fraction *= before - text.bytes == 1 ? 10 : 1;
    }
    *share = (uint32_t)(100 * whole + fraction);
    return span_is(text, SPAN("%")) && *share <= SHARE_ALL;
}

static int digit_value(char digit)
{
    if (digit >= '0' && digit <= '9') {
        return digit - '0';
    }
    return digit >= 'a' && digit <= 'f' ? digit - 'a' + 10 : -1;
}

static bool parse_header(span_t text, update_header_t *header)
{
    if (text.bytes != 2 * sizeof(*header)) {
        return false;
    }
    for (size_t index = 0; index < sizeof(*header); index++) {
        int high = digit_value(text.start[2 * index]), low = digit_value(text.start[2 * index + 1]);
        if (high < 0 || low < 0) {
            return false;
        }
        ((uint8_t *)header)[index] = (uint8_t)(high << 4 | low);
    }
    return true;
}

static span_t take_word(span_t *line)
{
    *line = span_trim(*line);
    return span_cut(line, ' ');
}

/* Further words are left to later releases. */
static bool parse_entry(span_t line, index_entry_t *entry)
{
    return parse_file_name(take_word(&line), entry->file) &&
           parse_share(take_word(&line), &entry->share) &&
           parse_header(take_word(&line), &entry->header);
}

const char *index_parse(index_t *index, span_t text)
{
    index->count = 0;
    span_t bom = SPAN("\xef\xbb\xbf");
    if (text.bytes >= bom.bytes && memcmp(text.start, bom.start, bom.bytes) == 0) {
        text = span_after(text, bom.bytes);
    }
    if (!span_equals(span_trim(span_cut(&text, '\n')), SPAN(INDEX_FIRST_LINE))) {
        return "it is not an index of updates that this board can read";
    }
    while (text.bytes > 0) {
        span_t line = span_trim(span_cut(&text, '\n'));
        if (span_equals(line, SPAN(INDEX_LAST_LINE))) {
            return NULL;
        }
        if (!span_equals(take_word(&line), SPAN("update"))) {
            continue; /* So are other kinds of line. */
        }
        if (index->count == INDEX_ENTRIES_MAX) {
            return "it lists too many updates";
        }
        if (!parse_entry(line, &index->entries[index->count++])) {
            return "it has a damaged line";
        }
    }
    return "it is cut short";
}

bool index_has_newer_key(const index_t *index, const index_entry_t *entry)
{
    for (const index_entry_t *key = index->entries; key < index->entries + index->count; key++) {
        if (key->header.format == UPDATE_KEY && key->header.version > entry->header.version) {
            return true;
        }
    }
    return false;
}

bool index_is_superseded(const index_t *index, const index_entry_t *entry, uint32_t share)
{
    const update_header_t *header = &entry->header;
    if (header->format == UPDATE_KEY) { /* Each key vouches for the next. */
        return false;
    }
    for (const index_entry_t *later = entry + 1; later < index->entries + index->count; later++) {
        if (later->share >= share && later->header.format == header->format &&
            memcmp(later->header.app, header->app, sizeof(header->app)) == 0) {
            return true;
        }
    }
    return false;
}
