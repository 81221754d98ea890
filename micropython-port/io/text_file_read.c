/* Reading a text file: decoding, and the ends of lines. */
#include <string.h>

#include "py/unicode.h"

#include "micropython-port/codecs/handlers.h"
#include "micropython-port/io/text_file.h"

#define AT_END (-2) /* beside RAW_NOT_READY */
#define EACH_BYTE 0x0101010101010101ULL

/* A character that has been looked at, or the reason that there is none. */
typedef struct {
    int32_t character;
    size_t bytes;
} next_t;

static conversion_t conversion_of_unread(text_file_t *self)
{
    const binary_t *binary = self->binary;
    return (conversion_t){self->codec, self->options.errors, binary->input,
                          binary->end, MP_OBJ_NULL,          &self->replacement};
}

bool text_file_read_mark(text_file_t *self, bool is_required)
{
    binary_t *binary = self->binary;
    const codec_t *marked = self->options.codec;
    size_t size = marked->unit_bytes > 1 ? marked->unit_bytes : 3;
    for (mp_int_t got = 1; got > 0 && binary->end - binary->start < size;) {
        if ((got = binary_fill(binary)) == RAW_NOT_READY) {
            return false;
        }
    }
    size_t unread = binary->end - binary->start, mark_bytes;
    self->codec = codec_read_mark(marked, binary->input + binary->start, unread, &mark_bytes);
    if (is_required && mark_bytes == 0 && marked->unit_bytes > 1 && unread >= size) {
        conversion_t conversion = conversion_of_unread(self);
        conversion.codec = marked;
        raise_undecodable(&conversion, binary->start,
                          (codec_step_t){.fault = "Stream does not start with BOM", .bytes = size});
    }
    binary->start += mark_bytes;
    self->expects_mark = unread == 0;
    return true;
}

/* Leaves the replacement to be read next. */
static void handle_fault(text_file_t *self, codec_step_t step)
{
    binary_t *binary = self->binary;
    conversion_t conversion = conversion_of_unread(self);
    size_t place = binary->start;
    /* If this raises, reading goes on after the line, so that a program can pass over bad ones. */
    if (self->options.errors == MP_OBJ_NEW_QSTR(MP_QSTR_strict) && self->codec->unit_bytes == 1) {
        const byte *newline = memchr(binary->input + place, '\n', binary->end - place);
        binary->start = newline != NULL ? (size_t)(newline + 1 - binary->input) : binary->end;
    } else {
        binary->start += step.bytes;
    }
    if (self->replacement.buf == NULL) {
        vstr_init(&self->replacement, 16);
    }
    self->replacement.len = self->replacement_read = 0;
    size_t resumed = handle_undecodable(&conversion, place, step);
    binary->start = MIN(resumed, binary->end);
    self->replaced_bytes = (mp_off_t)binary->start - (mp_off_t)place;
}

static bool has_replacement(const text_file_t *self)
{
    return self->replacement_read < self->replacement.len;
}

static next_t look(text_file_t *self)
{
    binary_t *binary = self->binary;
    for (bool is_at_end = false;;) {
        if (has_replacement(self)) {
            const byte *next =
                (const byte *)vstr_null_terminated_str(&self->replacement) + self->replacement_read;
            return (next_t){(int32_t)utf8_get_char(next), utf8_next_char(next) - next};
        }
        size_t unread = binary->end - binary->start;
        codec_step_t step = {.is_cut_short = true};
        if (unread > 0) {
            step = self->codec->decode(self->codec, binary->input + binary->start, unread);
            if (step.fault == NULL) {
                return (next_t){(int32_t)step.character, step.bytes};
            }
        }
        if (step.is_cut_short && !is_at_end) {
            mp_int_t got = binary_fill(binary);
            if (got == RAW_NOT_READY) {
                return (next_t){RAW_NOT_READY, 0};
            }
            is_at_end = got == 0;
        } else if (unread == 0) {
            return (next_t){AT_END, 0};
        } else {
            handle_fault(self, step);
        }
    }
}

static void take(text_file_t *self, next_t next)
{
    if (has_replacement(self)) {
        self->replacement_read += next.bytes;
    } else {
        self->binary->start += next.bytes;
    }
}

/*
 * How many of the buffered bytes are already text, before any \r, and any \n if `one_line`. It
 * takes no more than `*count` characters, and subtracts those that it takes.
 */
static size_t plain_bytes(text_file_t *self, size_t *count, bool one_line)
{
    if (self->codec->unit_bytes > 1 || has_replacement(self)) {
        return 0;
    }
    const byte *data = self->binary->input + self->binary->start;
    size_t bytes = MIN(self->binary->end - self->binary->start, *count), done = 0, following = 0;
    while (done < bytes) {
        /* Subtraction sets the high bit of a byte that is at most \r. */
        for (uint64_t word; bytes - done > sizeof(word); done += sizeof(word)) {
            __builtin_memcpy(&word, data + done, sizeof(word));
            if ((word | (word - EACH_BYTE * ('\r' + 1))) & EACH_BYTE * 0x80) {
                break;
            }
        }
        while (done < bytes && data[done] > '\r' && data[done] < 0x80) {
            done++;
        }
        if (done == bytes || data[done] == '\r' || (one_line && data[done] == '\n')) {
            break;
        }
        if (data[done] < 0x80) {
            self->seen |= data[done++] == '\n' ? 1U << NEWLINE_LF : 0;
            continue;
        }
        codec_step_t step = codec_utf8.decode(&codec_utf8, data + done, bytes - done);
        if (step.fault != NULL || self->codec != &codec_utf8) {
            break;
        }
        done += step.bytes;
        following += step.bytes - 1;
    }
    *count -= done - following;
    return done;
}

/* Adds a \r that has been taken, and a \n if that belongs to it. */
static void add_any_return(text_file_t *self, vstr_t *text, size_t *count)
{
    next_t next = look(self);
    bool is_pair = next.character == '\n';
    self->seen |= 1U << (is_pair ? NEWLINE_CRLF : NEWLINE_CR);
    if (self->options.newline == NEWLINE_ANY_TRANSLATED) {
        vstr_add_byte(text, '\n');
    } else if (is_pair && *count > 0) {
        vstr_add_str(text, "\r\n");
        --*count;
    } else {
        vstr_add_byte(text, '\r');
        return;
    }
    if (is_pair) {
        take(self, next);
    }
}

/* Returns whether the character ends a line. */
static bool add_character(text_file_t *self, unichar character, vstr_t *text, size_t *count)
{
    newline_t newline = self->options.newline;
    --*count;
    if (character == '\r' && newline_is_any(newline)) {
        add_any_return(self, text, count);
        return true;
    }
    vstr_add_char(text, character);
    if (character != '\n') {
        return character == '\r' && newline == NEWLINE_CR;
    }
    self->seen |= 1U << NEWLINE_LF;
    if (newline == NEWLINE_CRLF) {
        return text->len > 1 && text->buf[text->len - 2] == '\r';
    }
    return newline != NEWLINE_CR;
}

mp_obj_t text_file_read(void *object, size_t limit, bool one_line)
{
    text_file_t *self = object;
    binary_t *binary = self->binary;
    text_file_require_open(self);
    CLAIM_SIDE(binary, input);
    binary_require_readable(binary);
    if (limit > 0 && self->expects_mark && !text_file_read_mark(self, true)) {
        return mp_const_none;
    }
    next_t next = limit > 0 ? look(self) : (next_t){AT_END, 0};
    if (next.character < 0) {
        return next.character == AT_END ? MP_OBJ_NEW_QSTR(MP_QSTR_) : mp_const_none;
    }
    size_t expected = limit == IO_NO_LIMIT && !one_line ? binary_bytes_left(binary) : 0;
    vstr_t text = {0};
    for (size_t count = limit; count > 0;) {
        size_t bytes = plain_bytes(self, &count, one_line);
        if (text.buf == NULL) {
            vstr_init(&text, MAX(expected / self->codec->unit_bytes, bytes + 1) + 1);
        }
        vstr_add_strn(&text, (const char *)binary->input + binary->start, bytes);
        binary->start += bytes;
        if (count == 0 || (next = look(self)).character < 0) {
            break;
        }
        take(self, next);
        if (add_character(self, next.character, &text, &count) && one_line) {
            break;
        }
    }
    return mp_obj_new_str_from_utf8_vstr(&text);
}
