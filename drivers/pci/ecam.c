/* A host bridge that needs no set-up, and has its first bus's configuration space in memory. */
#include <arch.h>

#include "drivers/pci/cards.h"

#define SLOT_BYTES 0x8000UL

static uint32_t read_word(uint8_t slot, uint32_t offset)
{
    return mmio_read32(config->device.registers + slot * SLOT_BYTES + offset);
}

static void write_word(uint8_t slot, uint32_t offset, uint32_t value)
{
    mmio_write32(config->device.registers + slot * SLOT_BYTES + offset, value);
}

void init(void)
{
    silence_cards();
}
