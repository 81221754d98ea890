/* The page by which an app tells a built-in app its addresses. It outlasts a restart of either. */
#pragma once

#include <stdatomic.h>

#include "runtime/net/stack.h"

typedef struct {
    uint8_t is_set; /* Otherwise those of the system file hold. */
    net_addresses_t addresses;
} address_choice_t;

/* The version rises after each change, so a reader who has caught one half made looks again. */
struct address_offer {
    _Atomic uint32_t version; /* 0 until the app has looked for its file */
    address_choice_t choice;
};

static inline net_addresses_t addresses_chosen(const address_choice_t *choice)
{
    return choice->is_set ? choice->addresses : net_configured_addresses();
}

/* For a built-in app: waits a while for the first offer, and follows all later ones. */
net_addresses_t addresses_follow(const struct address_offer *offer);
