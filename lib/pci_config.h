/* A driver whose device may be a PCI card has one of these in its configuration, named `pci`. */
#pragma once

#include "lib/config.h"

#define PCI_BARS 6

typedef struct {
    uint8_t bus;              /* the channel for lib/pci.h; 0 if the device is not a card */
    uintptr_t bars[PCI_BARS]; /* where each is mapped, whether of I/O or of memory */
} pci_card_t;
