/*
 * What every host bridge's driver does with the cards on its bus. The driver itself supplies only
 * the way to their configuration space, and an init() that ends with silence_cards().
 *
 * Maps:      configuration space, and no card's BARs.
 * Trusts:    no driver, since a call carries nothing but its channel; and no card, beyond the bus's
 *            own rules. Nothing confines a card that is made a bus master.
 * Remembers: only that it has started. A card is set up afresh at each call of its driver.
 */
#pragma once

#include "drivers/pci/config.h"
#include "lib/pci.h"

static const pci_driver_config_t *const config = PD_CONFIG;

/* Of a slot's first function. An empty slot reads as all ones. */
static uint32_t read_word(uint8_t slot, uint32_t offset);
static void write_word(uint8_t slot, uint32_t offset, uint32_t value);

enum {
    IDENTITY = 0x00,
    COMMAND = 0x04,
    CLASS = 0x08,
    FIRST_BAR = 0x10,
    INTERRUPT = 0x3c
};

#define NO_CARD UINT32_MAX
#define CLASS_BRIDGE 6U
#define COMMAND_IO 1U
#define COMMAND_MEMORY 2U
#define COMMAND_BUS_MASTER 4U
#define COMMAND_NO_INTERRUPT 0x400U
#define BAR_IS_IO 1U
#define BAR_IS_WIDE 4U /* The next one holds the upper half of its address. */
#define BAR_IO_FLAGS 3U
#define BAR_MEMORY_FLAGS 15U

static char *put_text(char *end, const char *text)
{
    while (*text != '\0') {
        *end++ = *text++;
    }
    *end = '\0';
    return end;
}

static char *put_number(char *end, uint32_t number, uint32_t base, unsigned digits)
{
    for (unsigned place = digits; place-- > 0; number /= base) {
        end[place] = "0123456789abcdef"[number % base];
    }
    return put_text(end + digits, "");
}

static char *put_identity(char *end, uint32_t identity)
{
    end = put_text(put_number(end, identity & 0xffff, 16, 4), ":");
    return put_number(end, identity >> 16, 16, 4);
}

static uint32_t identity_of(const pci_slot_t *card)
{
    return card->vendor | (uint32_t)card->product << 16;
}

static void complain(const pci_slot_t *card, const char *fault, const char *detail)
{
    char text[PD_REPORT_WORDS_MAX * sizeof(uint64_t)];
    char *end = put_text(put_text(text, card->name), " should be the card ");
    end = put_text(put_identity(end, identity_of(card)), " in PCI slot ");
    end = put_text(put_number(end, card->slot, 10, card->slot < 10 ? 1 : 2), ", but ");
    put_text(put_text(end, fault), detail);
    pd_notice(text);
}

static bool is_right_card(const pci_slot_t *card)
{
    uint32_t found = read_word(card->slot, IDENTITY);
    if (found == NO_CARD) {
        complain(card, "that slot is empty", "");
        return false;
    }
    if (found != identity_of(card)) {
        char identity[sizeof("0000:0000")];
        put_identity(identity, found);
        complain(card, "that slot holds ", identity);
        return false;
    }
    uint8_t pin = (uint8_t)(read_word(card->slot, INTERRUPT) >> 8);
    if (card->interrupt_pin != 0 && pin != card->interrupt_pin) {
        complain(card, "its interrupt pin is not the one in the board's file", "");
        return false;
    }
    return true;
}

/*
 * A card answers at all of its BARs in a space or at none. So one that is larger than the board's
 * file says, or that the file leaves out, could answer on another card's pages.
 */
static bool place_bars(const pci_slot_t *card, uint32_t command)
{
    for (uint32_t index = 0; index < PCI_BARS; index++) {
        const pci_bar_t *bar = &card->bars[index];
        uint32_t offset = FIRST_BAR + 4 * index;
        write_word(card->slot, offset, UINT32_MAX);
        uint32_t found = read_word(card->slot, offset);
        bool is_io = (found & BAR_IS_IO) != 0;
        uint32_t writable = found & ~(is_io ? BAR_IO_FLAGS : BAR_MEMORY_FLAGS);
        uint32_t bytes = writable & (0U - writable);
        bool answers = found != 0 && (command & (is_io ? COMMAND_IO : COMMAND_MEMORY)) != 0;
        bool is_as_named = bar->space == (is_io ? PCI_BAR_IO : PCI_BAR_MEMORY) && bytes != 0 &&
                           bytes == bar->bytes;
        if (bar->space == PCI_BAR_UNUSED ? answers : !is_as_named) {
            const char number[] = {(char)('0' + index), '\0'};
            complain(card, "the board's file has the wrong kind or size for its BAR ", number);
            return false;
        }
        write_word(card->slot, offset, bar->address);
        if (!is_io && (found & BAR_IS_WIDE) != 0 && ++index < PCI_BARS) {
            write_word(card->slot, offset + 4, 0);
        }
    }
    return true;
}

static bool prepare(const pci_slot_t *card)
{
    if (!is_right_card(card)) {
        return false;
    }
    uint32_t command = card->bus_master ? COMMAND_BUS_MASTER : 0;
    command |= card->interrupt_pin == 0 ? COMMAND_NO_INTERRUPT : 0;
    for (uint32_t index = 0; index < PCI_BARS; index++) {
        command |= card->bars[index].space == PCI_BAR_IO ? COMMAND_IO : 0;
        command |= card->bars[index].space == PCI_BAR_MEMORY ? COMMAND_MEMORY : 0;
    }
    write_word(card->slot, COMMAND, COMMAND_NO_INTERRUPT); /* while its BARs are measured */
    if (!place_bars(card, command)) {
        return false;
    }
    write_word(card->slot, COMMAND, command);
    (void)read_word(card->slot, COMMAND); /* completes posted writes */
    return true;
}

/* Firmware may have left a card on another's addresses or line. Later, cards are at work. */
static void silence_cards(void)
{
    for (uint8_t slot = 0; !*config->started && slot < PCI_SLOTS; slot++) {
        uint32_t kind = read_word(slot, CLASS);
        if (kind != NO_CARD && kind >> 24 != CLASS_BRIDGE) {
            write_word(slot, COMMAND, COMMAND_NO_INTERRUPT);
        }
    }
    *config->started = true;
}

microkit_msginfo protected(microkit_channel driver, microkit_msginfo request)
{
    bool done = false;
    for (uint32_t index = 0; index < config->card_count; index++) {
        if (config->cards[index].caller == driver &&
            microkit_msginfo_get_label(request) == PCI_PREPARE) {
            done = prepare(&config->cards[index]);
        }
    }
    return microkit_msginfo_new(done ? 0 : PD_BAD_REQUEST, 0);
}

void notified(microkit_channel channel)
{
    (void)channel;
}
