#include "micropython-port/keyboard.h"

#include "py/mphal.h"
#include "py/runtime.h"
#include "py/stream.h"
#include "shared/readline/readline.h"

#include "lib/timer.h"
#include "micropython-port/dupterm.h"
#include "micropython-port/parts.h"
#include "micropython-port/threads.h"
#include "runtime/console.h"
#include "runtime/events.h"

/* Ctrl-C is seen behind this much unread input. Beyond it, input waits at the sender. */
#define TYPE_AHEAD_BYTES 65536U

static struct {
    uint8_t bytes[TYPE_AHEAD_BYTES];
    uint32_t head;
    uint32_t length;
    bool after_cr;     /* of text, whose LF may follow */
    uint32_t searched; /* bytes from the head that hold no interrupt character */
} input;

static int interrupt_character = -1;
static bool program_chose_character; /* by micropython.kbd_intr() */
static bool is_in_callback;

static uint8_t *input_at(uint32_t index)
{
    return &input.bytes[(input.head + index) % TYPE_AHEAD_BYTES];
}

static uint8_t pop_input(void)
{
    uint8_t byte = *input_at(0);
    input.head++;
    input.length--;
    input.searched -= input.searched > 0;
    return byte;
}

static void take_input(void)
{
    while (console_unread_bytes() > 0 && input.length < TYPE_AHEAD_BYTES) {
        uint8_t *room = input_at(input.length);
        size_t bytes_to_wrap = input.bytes + TYPE_AHEAD_BYTES - room;
        input.length += console_read(room, MIN(bytes_to_wrap, TYPE_AHEAD_BYTES - input.length));
        events_note();
    }
}

/* Cuts the character out, and keeps what was typed before and after it. */
static void search_for_interrupt(void)
{
    while (input.searched < input.length) {
        if (*input_at(input.searched++) == interrupt_character) {
            for (uint32_t index = input.searched - 1; index > 0; index--) {
                *input_at(index) = *input_at(index - 1);
            }
            pop_input();
            threads_interrupt_main();
            return;
        }
    }
}

/* The REPL is still to read this Ctrl-C, so it stays. */
static void search_for_interrupt_of_callback(void)
{
    while (input.searched < input.length) {
        if (*input_at(input.searched++) == CHAR_CTRL_C) {
            threads_interrupt_main();
        }
    }
}

bool keyboard_is_between_programs(void)
{
    return interrupt_character < 0 && !program_chose_character;
}

void keyboard_note_callback(bool is_running)
{
    is_in_callback = is_running;
}

static MP_NOINLINE void take_and_search(void)
{
    take_input();
    if (interrupt_character >= 0) {
        search_for_interrupt();
    } else if (is_in_callback && !program_chose_character) {
        search_for_interrupt_of_callback();
    }
}

/* It runs at every look and wake-up, nearly always with nothing to do. */
static void poll_keyboard(uint64_t now_ns)
{
    (void)now_ns;
    if (console_unread_bytes() > 0 || input.searched < input.length) {
        take_and_search();
    }
}

static bool has_pending_exception(void)
{
    return MP_STATE_THREAD(mp_pending_exception) != MP_OBJ_NULL;
}

void keyboard_init(void)
{
    static events_part_t part = {.poll = poll_keyboard, .interrupts = has_pending_exception};
    events_register(&part);
}

void mp_hal_set_interrupt_char(int character)
{
    interrupt_character = character;
    program_chose_character = false;
    input.searched = 0;
}

void mp_port_kbd_intr(int character)
{
    mp_hal_set_interrupt_char(character);
    program_chose_character = true;
}

static void skip_rest_of_crlf(void)
{
    if (input.after_cr && input.length > 0) {
        input.after_cr = false;
        if (*input_at(0) == '\n') {
            pop_input();
        }
    }
}

uint32_t keyboard_typed_count(void)
{
    return input.head + input.length;
}

bool keyboard_has_room(void)
{
    return input.length < TYPE_AHEAD_BYTES;
}

void keyboard_type(uint8_t byte)
{
    if (byte == interrupt_character) {
        threads_interrupt_main();
    } else if (keyboard_has_room()) {
        /* A callback brings these, and at the prompt a Ctrl-C must not interrupt its own bearer. */
        input.searched += input.searched == input.length;
        *input_at(input.length++) = byte;
    }
    events_note();
}

void keyboard_queue(uint8_t byte)
{
    *input_at(input.length++) = byte;
    events_note();
}

void keyboard_forget(void)
{
    input.head += input.length;
    input.length = input.searched = 0;
}

/* A duplicate terminal is asked only for what is needed now, so its end comes after its input. */
static void look_for_input(void)
{
    do {
        take_input();
        skip_rest_of_crlf();
    } while (input.length == 0 && dupterm_take_byte());
}

uintptr_t mp_hal_stdio_poll(uintptr_t wanted)
{
    if (wanted & MP_STREAM_POLL_RD) {
        look_for_input();
    }
    return wanted & ((input.length > 0 ? MP_STREAM_POLL_RD : 0) | MP_STREAM_POLL_WR);
}

int mp_hal_stdin_rx_chr(void)
{
    for (;;) {
        look_for_input();
        while (input.length > 0) {
            uint8_t byte = pop_input();
            if (byte != interrupt_character) {
                return byte;
            }
            threads_interrupt_main();
            mp_handle_pending(true);
        }
        wait_interruptibly(TIME_NEVER);
    }
}

int keyboard_read_text(void)
{
    int byte = mp_hal_stdin_rx_chr();
    input.after_cr = byte == '\r';
    return byte;
}
