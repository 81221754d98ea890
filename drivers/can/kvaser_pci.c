/* The first channel of Kvaser's PCIcan card: an SJA1000 behind an AMCC S5920 bridge. */
#include <arch.h>

#include "drivers/can/sja1000.h"
#include "lib/pci.h"

enum {
    BRIDGE_BAR,
    CONTROLLER_BAR
};
enum {
    BRIDGE_INTERRUPTS = 0x38,
    BRIDGE_PASS_THROUGH = 0x60
};

#define PASS_THROUGH_WITHOUT_WAITS 0x80808080U
#define INTERRUPT_FROM_CONTROLLER 0x2000U
#define DIVIDER_WITH_TRANSCEIVER 0x47U /* and the crystal's clock passed on to other channels */
#define OUTPUTS_PUSH_PULL 0xdaU

static uint8_t read_register(uint32_t offset)
{
    return mmio_read8(config->pci.bars[CONTROLLER_BAR] + offset);
}

static void write_register(uint32_t offset, uint8_t value)
{
    mmio_write8(config->pci.bars[CONTROLLER_BAR] + offset, value);
}

static void set_up_pins(void)
{
    write_register(CLOCK_DIVIDER, DIVIDER_PELICAN | DIVIDER_WITH_TRANSCEIVER);
    write_register(OUTPUT_CONTROL, OUTPUTS_PUSH_PULL);
}

static void renew_interrupt(void)
{
    uintptr_t control = config->pci.bars[BRIDGE_BAR] + BRIDGE_INTERRUPTS;
    uint32_t bits = mmio_read32(control);
    mmio_write32(control, bits & ~INTERRUPT_FROM_CONTROLLER);
    mmio_write32(control, bits | INTERRUPT_FROM_CONTROLLER);
}

void init(void)
{
    pci_prepare(&config->pci);
    mmio_write32(config->pci.bars[BRIDGE_BAR] + BRIDGE_PASS_THROUGH, PASS_THROUGH_WITHOUT_WAITS);
    resume();
}
