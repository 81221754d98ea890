/*
 * An account is a line of words on what has befallen a child. It goes into that child's journal.
 * If it tells of a failure, and no host tool is attached, it goes to the console as well.
 *
 * Each child has rings of its own. The console's queue is shared, but we never wait for it, and
 * the back-off between restarts limits how much of it one child can take.
 */
#pragma once

#include "lib/journal.h"
#include "lib/serial_queue.h"
#include "services/supervisor/report.h"

#define ACCOUNT_BYTES_MAX (8 * PD_REPORT_WORDS_MAX)

static struct {
    char text[ACCOUNT_BYTES_MAX + 1];
    uint16_t bytes;
} account;

static void add_character(uint8_t character)
{
    if (account.bytes < ACCOUNT_BYTES_MAX) {
        bool is_control = character < ' ' || character == 0x7f;
        account.text[account.bytes++] = (char)(is_control ? '?' : character);
    }
    account.text[account.bytes] = '\0';
}

static void add_text(const char *text)
{
    while (*text != '\0') {
        add_character(*text++);
    }
}

static void begin_account(const char *text)
{
    account.text[account.bytes = 0] = '\0';
    add_text(text);
}

static void add_number(uint64_t number, unsigned base)
{
    uint64_t unit = 1;
    while (number / unit >= base) {
        unit *= base;
    }
    for (; unit > 0; unit /= base) {
        add_character("0123456789abcdef"[number / unit % base]);
    }
}

static void add_address(const char *before, uint64_t address)
{
    add_text(before);
    add_text(" at 0x");
    add_number(address, 16);
}

/* The text that a child has packed into the first `count` message registers. */
static void begin_account_from_words(unsigned count)
{
    begin_account("");
    for (unsigned index = 0; index < count; index++) {
        for (uint64_t word = microkit_mr_get(index); (uint8_t)word != 0; word >>= 8) {
            add_character((uint8_t)word);
        }
    }
}

static void keep_account(microkit_child child, journal_kind_t kind)
{
    if (config->journals[child].output.start == NULL) {
        return;
    }
    const journal_record_t record = {
        .uptime_ns = timer_now_ns(), .bytes = account.bytes, .kind = kind};
    journal_append(&config->journals[child], &record, account.text);
    for (uint64_t left = config->followers; left != 0; left &= left - 1) {
        microkit_notify(__builtin_ctzll(left));
    }
}

/* A whole line, or nothing if the queue lacks the room. */
static void print_line(const char *const *parts, size_t count)
{
    const serial_queue_t *queue = &config->console;
    uint32_t room = serial_room(queue);
    uint32_t bytes = 0;
    for (size_t index = 0; index < count; index++) {
        for (const char *text = parts[index]; *text != '\0'; text++) {
            if (bytes == room) {
                return;
            }
            /* Above 0x7f there are further controls, which some terminals obey. */
            serial_put(queue, bytes++, (uint8_t)*text < 0x80 ? *text : '?');
        }
    }
    serial_publish(queue, bytes);
    microkit_notify(queue->channel);
}

static void print_notice(microkit_child child)
{
    const char *const parts[] = {config->console_is_tagged ? "" : "\r\n[supervisor] ",
                                 config->children[child].name, ": ", account.text, "\r\n"};
    if (config->console.ring != NULL) {
        print_line(parts, sizeof(parts) / sizeof(*parts));
    }
}

static void print_account(microkit_child child, bool is_fault, const char *sequel)
{
    const char *const parts[] = {
        config->console_is_tagged ? "" : "\r\n[supervisor] ",
        is_fault ? "protection domain \"" : "",
        config->children[child].name,
        is_fault ? "\" faulted: " : " ",
        account.text,
        sequel,
        "\r\n",
    };
    if (config->console.ring != NULL) {
        print_line(parts, sizeof(parts) / sizeof(*parts));
    }
}
