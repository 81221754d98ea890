/* Parses escapes and sets. */
#include "micropython-port/unicode/characters.h"
#include "modules/re/parser.h"
#include "modules/re/warnings.h"

node_t *new_character(const parser_t *parser, uint32_t character)
{
    node_t *node = new_node(parser, NODE_RANGE, 0);
    node->least = node->most = character;
    return node;
}

static _Noreturn void fail_escape(const reader_t *reader, size_t start)
{
    reader_fail(reader, start, "bad escape %s", reader_since(reader, start));
}

static uint32_t take_hexadecimal(reader_t *reader, size_t start, size_t digits)
{
    size_t end = reader->at + digits;
    uint32_t character = reader_take_number(reader, 16, digits);
    if (reader->at != end) {
        reader_fail(reader, start, "incomplete escape %s", reader_since(reader, start));
    }
    if (character >= UNICODE_END) {
        fail_escape(reader, start);
    }
    return character;
}

/* The table of names would take a megabyte. */
static _Noreturn void fail_named_character(reader_t *reader, size_t start)
{
    if (!reader_accept(reader, '{')) {
        reader_fail(reader, reader->at, "missing {");
    }
    span_t name = reader_take_until(reader, '}', "character name");
    reader_fail(reader, start, "undefined character name %s", reader_quoted(reader, name));
}

static uint32_t take_escaped_character(reader_t *reader, size_t start, int letter)
{
    if (letter == 'x') {
        return take_hexadecimal(reader, start, 2);
    }
    if (text_is_str(&reader->text) && (letter == 'u' || letter == 'U')) {
        return take_hexadecimal(reader, start, letter == 'u' ? 4 : 8);
    }
    if (text_is_str(&reader->text) && letter == 'N') {
        fail_named_character(reader, start);
    }
    if (letter >= '0' && letter <= '7') {
        return reader_take_octal(reader, start);
    }
    if (control_character(letter) >= 0) {
        return control_character(letter);
    }
    if (is_letter(letter) || is_digit(letter)) {
        fail_escape(reader, start);
    }
    return letter;
}

/* The escapes that a set may hold. */
static node_t *parse_plain_escape(parser_t *parser, size_t start, int letter)
{
    int lower = letter | 0x20;
    if (lower == 'd' || lower == 's' || lower == 'w') {
        return new_node(parser, NODE_CLASS, letter);
    }
    return new_character(parser, take_escaped_character(&parser->reader, start, letter));
}

static node_t *parse_numbered_reference(parser_t *parser, size_t start)
{
    reader_t *reader = &parser->reader;
    reader->at = start + 1;
    uint32_t group = reader_take_number(reader, 10, 2);
    if (group > parser->tree.groups) {
        reader_fail_reference(reader, (span_t){start + 1, reader->at});
    }
    return new_reference(parser, group, start);
}

node_t *parse_escape(parser_t *parser)
{
    size_t start = parser->reader.at - 1;
    int letter = reader_take_escaped(&parser->reader);
    switch (letter) {
    case 'A':
        return new_node(parser, NODE_ANCHOR, AT_START);
    case 'Z':
        return new_node(parser, NODE_ANCHOR, AT_END);
    case 'b':
        return new_node(parser, NODE_ANCHOR, AT_BOUNDARY);
    case 'B':
        return new_node(parser, NODE_ANCHOR, AT_NO_BOUNDARY);
    default:
        if (is_digit(letter) && !reader_sees_octal(&parser->reader, start)) {
            return parse_numbered_reference(parser, start);
        }
        return parse_plain_escape(parser, start, letter);
    }
}

static node_t *parse_member(parser_t *parser, size_t set_start)
{
    reader_t *reader = &parser->reader;
    size_t start = reader->at;
    int character = reader_take(reader);
    if (character == READER_END) {
        reader_fail(reader, set_start, "unterminated character set");
    }
    if (character == '\\') {
        return parse_plain_escape(parser, start, reader_take_escaped(reader));
    }
    return new_character(parser, character);
}

static void warn_at(const reader_t *reader, size_t at, const char *what)
{
    warn_of_set(what, view_move(reader->text, &(cursor_t){0}, at));
}

static void warn_of_operator(const reader_t *reader)
{
    static const struct {
        char mark;
        const char *name;
    } operators[] = {
        {'-', "set difference"},
        {'&', "set intersection"},
        {'~', "set symmetric difference"},
        {'|', "set union"},
    };
    for (size_t i = 0; i < MP_ARRAY_SIZE(operators); i++) {
        reader_t ahead = *reader;
        if (reader_accept(&ahead, operators[i].mark) && reader_peek(&ahead) == operators[i].mark) {
            warn_at(reader, reader->at, operators[i].name);
        }
    }
}

/* CPython shows only the first token of each end, as in \x-a, and counts back by that much. */
static _Noreturn void refuse_range(const reader_t *reader, size_t low_start, size_t high_start)
{
    reader_t low = *reader;
    reader_t high = *reader;
    low.at = low_start;
    high.at = high_start;
    reader_take_token(&low);
    reader_take_token(&high);
    size_t left_out = (high_start - 1 - low.at) + (reader->at - high.at);
    reader_fail(reader, low_start + left_out, "bad character range %s-%s",
                reader_since(&low, low_start), reader_since(&high, high_start));
}

/* A dash before the closing bracket is left, to be a member. */
static node_t *parse_member_or_range(parser_t *parser, size_t set_start)
{
    reader_t *reader = &parser->reader;
    size_t start = reader->at;
    node_t *low = parse_member(parser, set_start);
    if (!reader_accept(reader, '-')) {
        return low;
    }
    if (reader_peek(reader) == ']') {
        reader->at--;
        return low;
    }
    if (reader_peek(reader) == '-') {
        warn_at(reader, reader->at - 1, "set difference");
    }
    size_t high_start = reader->at;
    node_t *high = parse_member(parser, set_start);
    if (low->kind != NODE_RANGE || high->kind != NODE_RANGE || high->most < low->least) {
        refuse_range(reader, start, high_start);
    }
    low->most = high->most;
    return low;
}

node_t *parse_set(parser_t *parser)
{
    size_t start = parser->reader.at - 1;
    if (reader_peek(&parser->reader) == '[') {
        warn_at(&parser->reader, parser->reader.at, "nested set");
    }
    node_t *set = new_node(parser, NODE_SET, reader_accept(&parser->reader, '^'));
    node_t *last = set->child = parse_member_or_range(parser, start);
    while (!reader_accept(&parser->reader, ']')) {
        warn_of_operator(&parser->reader);
        last = last->next = parse_member_or_range(parser, start);
    }
    return set;
}
