#include "runtime/settings.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "lib/pd.h"
#include "runtime/utf8.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define END (-1)

/* Each function that reads returns what is wrong, or NULL. None writes more than it has read. */
typedef struct {
    const char *at, *end;
    char *out;
    const char *table_start; /* the entries of the current table */
} parser_t;

static int peek(const parser_t *parser)
{
    return parser->at < parser->end ? (uint8_t)*parser->at : END;
}

static bool take(parser_t *parser, const char *word)
{
    size_t bytes = strlen(word);
    bool is_next = (size_t)(parser->end - parser->at) >= bytes && !memcmp(parser->at, word, bytes);
    parser->at += is_next ? bytes : 0;
    return is_next;
}

static bool take_newline(parser_t *parser)
{
    return take(parser, "\n") || take(parser, "\r\n");
}

static void skip_spaces(parser_t *parser)
{
    while (take(parser, " ") || take(parser, "\t")) {
    }
}

static bool is_digit(int character)
{
    return character >= '0' && character <= '9';
}

/* Letters, digits and `others`. False if there are none. */
static bool copy_word(parser_t *parser, const char *others)
{
    const char *start = parser->at;
    for (int next; (next = peek(parser)) > 0; *parser->out++ = *parser->at++) {
        if (!is_digit(next) && ((next | 0x20) < 'a' || (next | 0x20) > 'z') &&
            strchr(others, next) == NULL) {
            break;
        }
    }
    return parser->at > start;
}

static void put_utf8(parser_t *parser, uint32_t code)
{
    unsigned following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *parser->out++ = (char)(following == 0 ? code : 0xff80U >> following | code >> 6 * following);
    while (following-- > 0) {
        *parser->out++ = (char)(0x80 | (code >> 6 * following & 0x3f));
    }
}

static const char *copy_character(parser_t *parser)
{
    int first = peek(parser);
    if ((first < ' ' && first != '\t') || first == 0x7f) {
        return "the text has a control character";
    }
    uint32_t code;
    size_t bytes = utf8_decode(parser->at, parser->end, &code);
    if (bytes == 0) {
        return "the text is not UTF-8; save the file as UTF-8";
    }
    parser->at += bytes;
    put_utf8(parser, code);
    return NULL;
}

static const char *read_code_point(parser_t *parser, unsigned digits)
{
    uint32_t code = 0;
    for (; digits > 0; digits--, parser->at++) {
        int next = peek(parser), letter = next | 0x20;
        if (!is_digit(next) && (letter < 'a' || letter > 'f')) {
            return "\\u needs 4 hexadecimal digits, and \\U needs 8";
        }
        code = code << 4 | (is_digit(next) ? next - '0' : letter - 'a' + 10);
    }
    if (code == 0 || !utf8_can_hold(code)) {
        return "a setting cannot hold that character";
    }
    put_utf8(parser, code);
    return NULL;
}

/* After a backslash. One that ends a line takes the white space that follows. */
static bool skip_line_break(parser_t *parser)
{
    const char *start = parser->at;
    bool is_break = false;
    for (skip_spaces(parser); take_newline(parser); skip_spaces(parser)) {
        is_break = true;
    }
    parser->at = is_break ? parser->at : start;
    return is_break;
}

static const char *read_escape(parser_t *parser)
{
    static const char letters[] = "btnfr\"\\", meanings[] = "\b\t\n\f\r\"\\";
    if (take(parser, "u") || take(parser, "U")) {
        return read_code_point(parser, parser->at[-1] == 'u' ? 4 : 8);
    }
    const char *letter = peek(parser) > 0 ? strchr(letters, peek(parser)) : NULL;
    if (letter == NULL) {
        return "a backslash means nothing here; double it, or put the text in 'single quotes'";
    }
    parser->at++;
    *parser->out++ = meanings[letter - letters];
    return NULL;
}

static const char *read_text(parser_t *parser, const char *quotes)
{
    bool has_lines = quotes[1] != '\0';
    if (has_lines) {
        take_newline(parser);
    }
    const char *fault = NULL;
    while (fault == NULL && !take(parser, quotes)) {
        if (has_lines && take_newline(parser)) {
            *parser->out++ = '\n';
        } else if (peek(parser) == END || peek(parser) == '\n' || peek(parser) == '\r') {
            fault = "the text has no closing quote";
        } else if (quotes[0] == '"' && take(parser, "\\")) {
            fault = has_lines && skip_line_break(parser) ? NULL : read_escape(parser);
        } else {
            fault = copy_character(parser);
        }
    }
    /* Of four or five quotes, the last three end it. */
    for (int more = 0; fault == NULL && has_lines && more < 2 && take(parser, quotes + 2); more++) {
        *parser->out++ = quotes[0];
    }
    return fault;
}

static const char *read_value(parser_t *parser)
{
    static const char *const quotes[] = {"\"\"\"", "'''", "\"", "'"};
    for (size_t index = 0; index < sizeof(quotes) / sizeof(quotes[0]); index++) {
        if (take(parser, quotes[index])) {
            return read_text(parser, quotes[index]);
        }
    }
    parser_t word = *parser;
    bool is_number = is_digit(peek(parser)) || peek(parser) == '-' || peek(parser) == '+';
    copy_word(parser, "+-._:");
    if (is_number || ((take(&word, "true") || take(&word, "false")) && word.at == parser->at)) {
        return NULL;
    }
    return "a value must be text in quotes, a number, true or false";
}

static const char *read_setting(parser_t *parser)
{
    char *name = parser->out;
    bool has_name = copy_word(parser, "_-");
    skip_spaces(parser);
    if (!has_name || !take(parser, "=")) {
        return "a line must be NAME = \"value\", with a name of letters, digits, - and _";
    }
    *parser->out = '\0';
    if (settings_find(parser->table_start, name, name) != NULL) {
        return "this name is given twice";
    }
    *parser->out++ = '=';
    skip_spaces(parser);
    const char *fault = read_value(parser);
    *parser->out++ = '\0';
    return fault;
}

static const char *read_table(parser_t *parser)
{
    *parser->out++ = SETTINGS_TABLE_MARK;
    skip_spaces(parser);
    bool has_name = copy_word(parser, "_-");
    skip_spaces(parser);
    *parser->out++ = '\0';
    parser->table_start = parser->out;
    return has_name && take(parser, "]") ? NULL : "a table must be [NAME]";
}

static bool take_end_of_line(parser_t *parser)
{
    skip_spaces(parser);
    if (take(parser, "#")) {
        while (peek(parser) != END && peek(parser) != '\n') {
            parser->at++;
        }
    }
    return take_newline(parser) || peek(parser) == END;
}

static const char *read_line(parser_t *parser, bool with_tables)
{
    if (take_end_of_line(parser)) {
        return NULL;
    }
    if (!with_tables && peek(parser) == '[') {
        parser->at = parser->end;
        return NULL;
    }
    const char *fault = take(parser, "[") ? read_table(parser) : read_setting(parser);
    return fault != NULL || take_end_of_line(parser) ? fault : "the line goes on after its value";
}

ssize_t settings_parse(const char *text, size_t bytes, bool with_tables, char *entries,
                       settings_fault_t *fault)
{
    parser_t parser = {text, text + bytes, entries, entries};
    *fault = (settings_fault_t){0};
    if (bytes > SETTINGS_BYTES_MAX) {
        fault->what = "the file is longer than 32 KiB";
    } else if (memchr(text, '\0', bytes) != NULL) {
        fault->what = "the file is not UTF-8 text; save it as UTF-8";
    }
    take(&parser, BYTE_ORDER_MARK);
    for (const char *counted = text; fault->what == NULL && peek(&parser) != END;) {
        for (fault->line += fault->line == 0; counted < parser.at; counted++) {
            fault->line += *counted == '\n';
        }
        fault->what = read_line(&parser, with_tables);
    }
    return fault->what == NULL ? parser.out - entries : -1;
}

const char *settings_find(const char *entries, const char *end, const char *name)
{
    size_t bytes = strlen(name);
    for (; entries < end && *entries != SETTINGS_TABLE_MARK; entries += strlen(entries) + 1) {
        if (strcspn(entries, "=") == bytes && memcmp(entries, name, bytes) == 0) {
            return entries + bytes + 1;
        }
    }
    return NULL;
}

void settings_report(const char *path, settings_fault_t fault)
{
    char place[16] = "", text[256];
    if (fault.line != 0) {
        snprintf(place, sizeof(place), ":%u", fault.line);
    }
    snprintf(text, sizeof(text), "%s%s is ignored: %s", path, place, fault.what);
    pd_notice(text);
}

void settings_report_missing(const char *path)
{
    static bool has_reported;
    if (!has_reported) {
        char text[256];
        snprintf(text, sizeof(text), "%s is missing, so none of its settings apply", path);
        pd_notice(text);
        has_reported = true;
    }
}
