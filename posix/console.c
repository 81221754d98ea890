/* It counts as a terminal if one is at its far end, and then it echoes and edits lines. */
#include "posix/console.h"

#include <string.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <termios.h>

#include "posix/signals.h"
#include "runtime/console.h"
#include "runtime/events.h"

#define KERNEL_CONTROLS 19
#define PSEUDO_TERMINALS 136 /* glibc buffers by lines for this major number, terminal or not. */
#define CONTROL(letter) ((letter) & 0x1f)
#define DELETE 0x7f

/* As the kernel has it. */
typedef struct {
    tcflag_t input, output, control, local;
    cc_t discipline;
    cc_t keys[KERNEL_CONTROLS];
} modes_t;

static modes_t modes = {
    .output = OPOST | ONLCR,
    .control = B115200 | CS8 | CREAD,
    .keys = {[VINTR] = CONTROL('C'),
             [VERASE] = DELETE,
             [VKILL] = CONTROL('U'),
             [VEOF] = CONTROL('D'),
             [VMIN] = 1},
};
static struct winsize window = {.ws_row = 24, .ws_col = 80};

static uint8_t line[4096];
static size_t line_bytes;
static bool is_line_complete; /* If it is also empty, the input has ended for one read. */
static bool is_amid_output_line;

static void print(const char *text, size_t bytes)
{
    if (bytes > 0) {
        is_amid_output_line = text[bytes - 1] != '\n';
        console_write_text(text, bytes);
    }
}

void console_remark(const char *const *texts)
{
    print("\n", is_amid_output_line);
    for (; *texts != NULL; texts++) {
        print(*texts, strlen(*texts));
    }
    print("\n", 1);
}

static void echo(const void *text, size_t bytes)
{
    print(text, modes.local & ECHO ? bytes : 0);
}

static void erase_character(void)
{
    if (line_bytes > 0) {
        do {
            line_bytes--;
        } while (line_bytes > 0 && (line[line_bytes] & 0xc0) == 0x80); /* of UTF-8 */
        echo("\b \b", 3);
    }
}

static void take_key(uint8_t key)
{
    bool edits = (modes.local & ICANON) && app_config->crlf;
    key = key == '\r' && (modes.input & ICRNL) ? '\n' : key;
    if ((modes.local & ICANON) && key == modes.keys[VEOF]) {
        is_line_complete = true;
    } else if (edits && (key == modes.keys[VERASE] || key == '\b')) {
        erase_character();
    } else if (edits && key == modes.keys[VKILL]) {
        while (line_bytes > 0) {
            erase_character();
        }
    } else {
        line[line_bytes++] = key;
        is_line_complete = line_bytes == sizeof(line) || (key == '\n' && (modes.local & ICANON));
        echo(&key, 1);
    }
}

/* Ctrl-C must be seen while the program reads nothing. As on Linux, it drops what came before. */
static void look_for_interrupt(uint64_t now_ns)
{
    (void)now_ns;
    uint32_t unread_bytes = modes.local & ISIG ? console_unread_bytes() : 0;
    for (uint32_t index = 0; index < unread_bytes; index++) {
        if ((uint8_t)serial_peek(&app_config->console_rx, index) == modes.keys[VINTR]) {
            for (uint8_t dropped = 0; console_read(&dropped, 1) == 1 && index > 0; index--) {
            }
            line_bytes = 0;
            is_line_complete = false;
            signal_send(NULL, SIGINT, SI_KERNEL, (union sigval){0});
            return;
        }
    }
}

static bool has_input(void)
{
    look_for_interrupt(0);
    for (uint8_t key; !is_line_complete && console_read(&key, 1) == 1;) {
        take_key(key);
    }
    return is_line_complete || (line_bytes > 0 && !(modes.local & ICANON));
}

static ssize_t read_console(file_t *file, transfer_t *transfer)
{
    (void)file;
    if (!console_has_keyboard() || transfer->bytes == 0) {
        return 0;
    }
    if (!has_input()) {
        return (modes.local & ICANON) || modes.keys[VMIN] > 0 ? -EAGAIN : 0;
    }
    size_t count = MIN(transfer->bytes, line_bytes);
    memcpy(transfer->data, line, count);
    line_bytes -= count;
    memmove(line, line + count, line_bytes);
    is_line_complete = is_line_complete && line_bytes > 0;
    return (ssize_t)count;
}

static ssize_t write_console(file_t *file, transfer_t *transfer)
{
    (void)file;
    print(transfer->data, transfer->bytes);
    return (ssize_t)transfer->bytes;
}

static unsigned readiness(file_t *file)
{
    int access = file->flags & O_ACCMODE;
    bool is_readable = access != O_WRONLY && (!console_has_keyboard() || has_input());
    return (is_readable ? POLLIN : 0) | (access != O_RDONLY ? POLLOUT : 0);
}

static int describe(file_t *file, struct stat *status)
{
    (void)file;
    status->st_rdev = makedev(PSEUDO_TERMINALS, 0);
    return 0;
}

static void set_modes(const modes_t *wanted)
{
    static events_part_t part = {.poll = look_for_interrupt};
    modes = *wanted;
    if ((modes.local & ISIG) && console_has_keyboard()) {
        events_register(&part);
    }
}

static int control(file_t *file, unsigned request, void *argument)
{
    bool only_reads = (file->flags & O_ACCMODE) == O_RDONLY;
    if (request == FIONREAD) {
        *(int *)argument = has_input() ? (int)line_bytes : 0;
        return 0;
    }
    /* musl buffers by lines only if it gets a size, and a log must not be held back. */
    bool is_terminal = app_config->crlf && (!only_reads || console_has_keyboard());
    if (!is_terminal && (request != TIOCGWINSZ || only_reads)) {
        return -ENOTTY;
    }
    switch (request) {
    case TCGETS:
        *(modes_t *)argument = modes;
        return 0;
    case TCSETS:
    case TCSETSW:
    case TCSETSF:
        set_modes(argument);
        return 0;
    case TIOCGWINSZ:
        *(struct winsize *)argument = window;
        return 0;
    case TIOCSWINSZ:
        window = *(struct winsize *)argument;
        return 0;
    case TIOCGPGRP:
        *(int *)argument = POSIX_ID;
        return 0;
    default:
        return request == TCSBRK || request == TCFLSH || request == TCXONC ? 0 : -ENOTTY;
    }
}

static const file_kind_t console_kind = {
    .type = S_IFCHR,
    .read = read_console,
    .write = write_console,
    .readiness = readiness,
    .describe = describe,
    .control = control,
};

int console_open(int flags)
{
    return descriptor_open(file_create(&console_kind, sizeof(file_t)), flags);
}

void console_open_standard(bool is_by_lines)
{
    modes_t first = modes;
    if (is_by_lines) {
        first.input = app_config->crlf ? ICRNL | IUTF8 : 0;
        first.local = ICANON | ISIG | (app_config->crlf ? ECHO | ECHOE | ECHOK : 0);
    }
    set_modes(&first);
    console_wake_on_input();
    console_open(O_RDONLY);
    console_open(O_WRONLY);
    console_open(O_WRONLY);
}
