/* PCI: what a card's driver is told of its card, and its one call to the PD that owns the bus. */
#pragma once

#include "lib/pci_config.h"
#include "lib/pd.h"

enum {
    PCI_PREPARE
};

/*
 * Returns once the caller's card answers at its BARs and may interrupt. Call it first. The card is
 * not reset. If it is missing or wrong, the bus's driver says how, and the caller ends.
 */
static inline void pci_prepare(const pci_card_t *card)
{
    if (microkit_msginfo_get_label(pd_call(card->bus, PCI_PREPARE, 0)) != 0) {
        pd_panic("its PCI slot does not hold the card that the board's file names");
    }
}
