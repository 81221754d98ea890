/*
 * The line editor behind the REPL and input(). MicroPython's own drops every byte above 126 and
 * knows only CR for Enter; this one edits UTF-8, and takes LF and CRLF too.
 */
#include <string.h>

#include "py/mphal.h"
#include "py/runtime.h"
#include "py/unicode.h"

#include "py/repl.h" /* It needs runtime.h first. */
#include "shared/readline/readline.h"

#include "micropython-port/keyboard.h"
#include "micropython-port/standard_streams.h"

#define INDENT_COLUMNS 4
#define ESCAPE 27
#define DELETE 127

/* Keys that arrive as escape sequences. */
enum {
    KEY_NONE = 256,
    KEY_LEFT,
    KEY_HOME,
    KEY_END,
    KEY_DELETE,
};

typedef struct {
    vstr_t *line; /* the REPL keeps a block's earlier lines ahead of `start` */
    size_t start;
    size_t cursor;
    const char *prompt;
    int history_index;
    bool indented; /* by us, and nothing has been typed since */
} editor_t;

MP_REGISTER_ROOT_POINTER(char *line_history[LINE_HISTORY_LINES]);

static bool is_continuation(char byte)
{
    return (byte & 0xc0) == 0x80;
}

/* East Asian scripts and emoji take two columns; combining accents take none. */
static size_t columns_between(const editor_t *editor, size_t from, size_t to)
{
    const char *text = vstr_null_terminated_str(editor->line);
    size_t columns = 0;
    for (size_t at = from; at < to; at++) {
        if (!is_continuation(text[at])) {
            unichar code = utf8_get_char((const byte *)text + at);
            bool wide = (code >= 0x2e80 && code <= 0xd7a3) || (code >= 0xff01 && code <= 0xff60) ||
                        code >= 0x1f300;
            columns += wide ? 2 : code < 0x300 || code > 0x36f;
        }
    }
    return columns;
}

static void show(const editor_t *editor, size_t from, size_t to)
{
    mp_hal_stdout_tx_strn(editor->line->buf + from, to - from);
}

static void move_to(editor_t *editor, size_t position)
{
    if (position > editor->cursor) {
        show(editor, editor->cursor, position);
    } else {
        for (size_t left = columns_between(editor, position, editor->cursor); left > 0; left--) {
            mp_hal_stdout_tx_str("\b");
        }
    }
    editor->cursor = position;
}

static void replace(editor_t *editor, size_t from, size_t to, const char *text, size_t bytes)
{
    move_to(editor, from);
    vstr_cut_out_bytes(editor->line, from, to - from);
    for (size_t index = 0; index < bytes; index++) {
        vstr_ins_byte(editor->line, from + index, text[index]);
    }
    if (to > from) {
        mp_hal_stdout_tx_str("\x1b[K");
    }
    move_to(editor, editor->line->len);
    move_to(editor, from + bytes);
}

static void insert(editor_t *editor, const char *text, size_t bytes)
{
    replace(editor, editor->cursor, editor->cursor, text, bytes);
}

static size_t previous_character(const editor_t *editor)
{
    size_t at = editor->cursor - (editor->cursor > editor->start);
    while (at > editor->start && is_continuation(editor->line->buf[at])) {
        at--;
    }
    return at;
}

static size_t next_character(const editor_t *editor)
{
    size_t at = editor->cursor + (editor->cursor < editor->line->len);
    while (at < editor->line->len && is_continuation(editor->line->buf[at])) {
        at++;
    }
    return at;
}

static size_t previous_word(const editor_t *editor)
{
    size_t at = editor->cursor;
    while (at > editor->start && editor->line->buf[at - 1] == ' ') {
        at--;
    }
    while (at > editor->start && editor->line->buf[at - 1] != ' ') {
        at--;
    }
    return at;
}

static size_t leading_spaces(const vstr_t *line, size_t from, size_t to)
{
    size_t at = from;
    while (at < to && line->buf[at] == ' ') {
        at++;
    }
    return at - from;
}

static void erase_backwards(editor_t *editor)
{
    size_t typed = editor->cursor - editor->start;
    bool in_indent = leading_spaces(editor->line, editor->start, editor->cursor) == typed;
    size_t from = in_indent && typed >= INDENT_COLUMNS ? editor->cursor - INDENT_COLUMNS
                                                       : previous_character(editor);
    replace(editor, from, editor->cursor, "", 0);
}

static void recall(editor_t *editor, int index)
{
    if (index < -1 || index >= LINE_HISTORY_LINES) {
        return;
    }
    const char *text = index < 0 ? "" : MP_STATE_PORT(line_history)[index];
    if (text != NULL) {
        editor->history_index = index;
        replace(editor, editor->start, editor->line->len, text, strlen(text));
    }
}

static void remember(const char *text)
{
    char **history = MP_STATE_PORT(line_history);
    if (*text == '\0' || (history[0] != NULL && strcmp(history[0], text) == 0)) {
        return;
    }
    char *copy = m_new_maybe(char, strlen(text) + 1);
    if (copy != NULL) {
        memmove((void *)(history + 1), (void *)history,
                (LINE_HISTORY_LINES - 1) * sizeof(*history));
        history[0] = memcpy(copy, text, strlen(text) + 1);
    }
}

static void complete(editor_t *editor)
{
    if (editor->cursor == editor->start || editor->line->buf[editor->cursor - 1] == ' ') {
        insert(editor, "    ", INDENT_COLUMNS);
        return;
    }
    const char *ending;
    size_t bytes = mp_repl_autocomplete(editor->line->buf + editor->start,
                                        editor->cursor - editor->start, &mp_plat_print, &ending);
    if (bytes != (size_t)-1) {
        insert(editor, ending, bytes);
        return;
    }
    /* It has listed the choices, so the line must be drawn again below them. */
    size_t cursor = editor->cursor;
    mp_hal_stdout_tx_str(editor->prompt);
    editor->cursor = editor->start;
    move_to(editor, editor->line->len);
    move_to(editor, cursor);
}

static void indent_like_previous_line(editor_t *editor)
{
    const vstr_t *line = editor->line;
    if (editor->start < 2) {
        return;
    }
    size_t end = editor->start - 1;
    size_t begin = end;
    while (begin > 0 && line->buf[begin - 1] != '\n') {
        begin--;
    }
    size_t spaces = leading_spaces(line, begin, end);
    spaces += line->buf[end - 1] == ':' ? INDENT_COLUMNS : 0;
    for (editor->indented = spaces > 0; spaces > 0; spaces--) {
        insert(editor, " ", 1);
    }
}

static int read_escape_sequence(void)
{
    int introducer = mp_hal_stdin_rx_chr();
    if (introducer != '[' && introducer != 'O') {
        return KEY_NONE;
    }
    int first = mp_hal_stdin_rx_chr();
    int last = first;
    while (last >= '0' && last <= ';') {
        last = mp_hal_stdin_rx_chr();
    }
    switch (last == '~' ? first : last) {
    case 'A':
        return CHAR_CTRL_P;
    case 'B':
        return CHAR_CTRL_N;
    case 'C':
        return CHAR_CTRL_F;
    case 'D':
        return KEY_LEFT;
    case 'H':
    case '1':
        return KEY_HOME;
    case 'F':
    case '4':
        return KEY_END;
    case '3':
        return KEY_DELETE;
    default:
        return KEY_NONE;
    }
}

static int read_key(void)
{
    int key = keyboard_read_text();
    return key == ESCAPE ? read_escape_sequence() : key;
}

static void edit(editor_t *editor, int key)
{
    switch (key) {
    case CHAR_CTRL_A:
    case KEY_HOME:
        move_to(editor, editor->start);
        break;
    case CHAR_CTRL_E:
    case KEY_END:
        move_to(editor, editor->line->len);
        break;
    case CHAR_CTRL_B:
    case KEY_LEFT:
        move_to(editor, previous_character(editor));
        break;
    case CHAR_CTRL_F:
        move_to(editor, next_character(editor));
        break;
    case CHAR_CTRL_P:
        recall(editor, editor->history_index + 1);
        break;
    case CHAR_CTRL_N:
        recall(editor, editor->history_index - 1);
        break;
    case '\b':
    case DELETE:
        erase_backwards(editor);
        break;
    case CHAR_CTRL_D:
    case KEY_DELETE:
        replace(editor, editor->cursor, next_character(editor), "", 0);
        break;
    case CHAR_CTRL_K:
        replace(editor, editor->cursor, editor->line->len, "", 0);
        break;
    case CHAR_CTRL_U:
        replace(editor, editor->start, editor->cursor, "", 0);
        break;
    case CHAR_CTRL_W:
        replace(editor, previous_word(editor), editor->cursor, "", 0);
        break;
    case '\t':
        complete(editor);
        break;
    default:
        break;
    }
}

/* Gathers a character's bytes, so that the echo never splits one. */
static void type(editor_t *editor, char byte)
{
    static char character[4];
    static size_t bytes;
    bytes = is_continuation(byte) ? bytes % sizeof(character) : 0;
    character[bytes++] = byte;
    if (utf8_check((const uint8_t *)character, bytes)) {
        insert(editor, character, bytes);
    }
}

void readline_init0(void)
{
    memset((void *)MP_STATE_PORT(line_history), 0, sizeof(MP_STATE_PORT(line_history)));
}

static int edit_line(vstr_t *line, const char *prompt, bool is_code)
{
    editor_t editor = {line, line->len, line->len, prompt, -1, false};
    mp_hal_stdout_tx_str(prompt);
    indent_like_previous_line(&editor);
    for (;;) {
        int key = read_key();
        bool enter = key == '\r' || key == '\n';
        /* Pasted code brings its own indentation, and an empty line ends a block. */
        if (editor.indented && (enter || key == ' ')) {
            replace(&editor, editor.start, line->len, "", 0);
        }
        editor.indented = false;
        if (enter) {
            if (is_code) {
                mp_hal_stdout_tx_str("\r\n");
            } else {
                mp_hal_stdout_tx_strn_cooked("\n", 1);
            }
            remember(vstr_null_terminated_str(line) + editor.start);
            return 0;
        }
        if (key == CHAR_CTRL_C ||
            (key >= CHAR_CTRL_A && key <= CHAR_CTRL_E && line->len == editor.start)) {
            return key;
        }
        if ((key >= ' ' && key != DELETE && key < KEY_NONE) || (key == '\t' && !is_code)) {
            type(&editor, (char)key);
        } else {
            edit(&editor, key);
        }
    }
}

/* Returns 0 for a whole line, or the control key that asks the REPL for something else. */
int readline(vstr_t *line, const char *prompt)
{
    return edit_line(line, prompt, true);
}

int read_input_line(vstr_t *line, const char *prompt)
{
    mp_obj_t source = standard_stream(MP_QSTR_stdin);
    if (source == standard_stream(MP_QSTR___stdin__)) {
        return edit_line(line, prompt, false);
    }
    size_t bytes;
    const char *text =
        mp_obj_str_get_data(mp_call_function_0(mp_load_attr(source, MP_QSTR_readline)), &bytes);
    if (bytes == 0) {
        return CHAR_CTRL_D;
    }
    vstr_add_strn(line, text, bytes - (text[bytes - 1] == '\n'));
    return 0;
}
