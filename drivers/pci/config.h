#pragma once

#include "lib/pci_config.h"

#define PCI_SLOTS 32
#define PCI_NAME_BYTES 32

typedef enum {
    PCI_BAR_UNUSED,
    PCI_BAR_IO,
    PCI_BAR_MEMORY
} pci_space_t;

typedef struct {
    uint8_t space;    /* a pci_space_t */
    uint32_t address; /* on the bus */
    uint32_t bytes;
} pci_bar_t;

typedef struct {
    char name[PCI_NAME_BYTES]; /* of the device, in the board's file */
    uint8_t caller;            /* the channel of its driver */
    uint8_t slot;
    uint16_t vendor, product;
    uint8_t interrupt_pin; /* 1 to 4 for INTA to INTD; 0 to keep the card from interrupting */
    bool bus_master;
    pci_bar_t bars[PCI_BARS];
} pci_slot_t;

typedef struct {
    device_t device;
    bool *started; /* private state */
    pci_slot_t cards[PCI_SLOTS];
    uint32_t card_count;
} pci_driver_config_t;
