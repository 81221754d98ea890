#include "apps/update-receiver/pull/response.h"

#include "runtime/http/dates.h"

static void note_validator(validator_t *best, span_t text, unsigned kind)
{
    for (size_t index = 0; index < text.bytes; index++) {
        if (text.start[index] < ' ' || text.start[index] > '~') { /* It goes into our requests. */
            return;
        }
    }
    if (kind > best->kind && text.bytes > 0 && text.bytes < sizeof(best->text)) {
        *best = (validator_t){.kind = kind};
        memcpy(best->text, text.start, text.bytes);
    }
}

/* bytes FIRST-LAST/TOTAL */
static void note_range(response_head_t *head, span_t text)
{
    uint64_t last;
    head->range_total = 0;
    head->has_range = span_skip(&text, SPAN("bytes ")) &&
                      span_take_number(&text, &head->range_first) && span_skip(&text, SPAN("-")) &&
                      span_take_number(&text, &last) && span_skip(&text, SPAN("/")) &&
                      (span_skip(&text, SPAN("*")) || span_take_number(&text, &head->range_total));
}

static void note_retry(response_t *response, span_t text)
{
    uint64_t delay_s;
    if (!http_parse_date(text, &response->retry_date_s) && span_take_number(&text, &delay_s)) {
        response->head.retry_after_s = delay_s;
    }
}

static void note_field(response_t *response, span_t name, span_t value)
{
    response_head_t *head = &response->head;
    if (span_is(name, SPAN("etag"))) {
        span_t tag = value;
        bool is_weak = span_skip(&tag, SPAN("w/"));
        note_validator(&head->validator, value, is_weak ? VALIDATOR_WEAK_TAG : VALIDATOR_TAG);
    } else if (span_is(name, SPAN("last-modified"))) {
        note_validator(&head->validator, value, VALIDATOR_DATE);
    } else if (span_is(name, SPAN("content-range"))) {
        note_range(head, value);
    } else if (span_is(name, SPAN("content-encoding"))) {
        head->is_encoded = value.bytes > 0 && !span_is(value, SPAN("identity"));
    } else if (span_is(name, SPAN("retry-after"))) {
        note_retry(response, value);
    } else if (span_is(name, SPAN("date"))) {
        http_parse_date(value, &response->date_s);
    } else if (span_is(name, SPAN("location"))) {
        memcpy(head->location, value.start, value.bytes);
        head->location[value.bytes] = '\0';
    }
}

static void expect_field(response_t *response)
{
    response->name_writer = writer_into(response->name, sizeof(response->name));
    response->value_writer = writer_into(response->value, sizeof(response->value));
}

static int on_begin(llhttp_t *parser)
{
    response_t *response = parser->data;
    response->head = (response_head_t){0};
    response->date_s = response->retry_date_s = 0;
    expect_field(response);
    return HPE_OK;
}

static int on_name(llhttp_t *parser, const char *text, size_t bytes)
{
    write_span(&((response_t *)parser->data)->name_writer, (span_t){text, bytes});
    return HPE_OK;
}

static int on_value(llhttp_t *parser, const char *text, size_t bytes)
{
    write_span(&((response_t *)parser->data)->value_writer, (span_t){text, bytes});
    return HPE_OK;
}

/* Trailers are passed over, and so are fields that are too long. */
static int on_field_end(llhttp_t *parser)
{
    response_t *response = parser->data;
    const writer_t *name = &response->name_writer, *value = &response->value_writer;
    if (!response->has_head && name->at != name->end && value->at != value->end) {
        note_field(response, written(name), span_trim(written(value)));
    }
    expect_field(response);
    return HPE_OK;
}

static int on_head_end(llhttp_t *parser)
{
    response_t *response = parser->data;
    response_head_t *head = &response->head;
    if (parser->status_code / 100 == 1) { /* The real reply follows. */
        return HPE_OK;
    }
    head->status = parser->status_code;
    head->has_length = (parser->flags & F_CONTENT_LENGTH) != 0;
    head->length = parser->content_length;
    /* By the server's clock alone, since the board's may be wrong. */
    if (response->date_s > 0 && response->retry_date_s > response->date_s) {
        head->retry_after_s = response->retry_date_s - response->date_s;
    }
    response->has_head = true;
    return HPE_PAUSED;
}

static int on_body(llhttp_t *parser, const char *data, size_t bytes)
{
    response_t *response = parser->data;
    body_t *body = response->body;
    if (!response->has_head) {
        return -1;
    }
    if (bytes > body->capacity - body->bytes) {
        response->has_overflowed = true;
        return -1;
    }
    memcpy(body->start + body->bytes, data, bytes);
    body->bytes += bytes;
    return HPE_OK;
}

static int on_end(llhttp_t *parser)
{
    response_t *response = parser->data;
    response->is_complete = response->has_head;
    return response->is_complete ? HPE_PAUSED : HPE_OK;
}

void response_init(response_t *response)
{
    static const llhttp_settings_t settings = {
        .on_message_begin = on_begin,
        .on_header_field = on_name,
        .on_header_value = on_value,
        .on_header_value_complete = on_field_end,
        .on_headers_complete = on_head_end,
        .on_body = on_body,
        .on_message_complete = on_end,
    };
    memset(response, 0, sizeof(*response));
    llhttp_init(&response->parser, HTTP_RESPONSE, &settings);
    response->parser.data = response;
}

const char *response_feed(response_t *response, span_t *input, body_t *body)
{
    response->body = body;
    llhttp_errno_t result = llhttp_execute(&response->parser, input->start, input->bytes);
    if (result == HPE_OK) {
        *input = span_after(*input, input->bytes);
    } else if (result == HPE_PAUSED) {
        *input = span_after(*input, llhttp_get_error_pos(&response->parser) - input->start);
        llhttp_resume(&response->parser);
    } else {
        return response->has_overflowed ? "the file is too long" : "the reply is not good HTTP";
    }
    return NULL;
}

void response_note_close(response_t *response)
{
    llhttp_finish(&response->parser);
}
