#include "runtime/addresses/offer.h"

#include <string.h>

#include "lib/timer.h"
#include "runtime/events.h"

/* Until then it stays off the network, where its default address may be every board's. */
#define FIRST_OFFER_WAIT_NS (10 * NS_PER_S)

static const struct address_offer *followed;
static uint32_t seen_version;
static net_addresses_t current;
static bool has_started;

static void take_offer(uint64_t now_ns)
{
    (void)now_ns;
    uint32_t version = followed->version;
    if (version == seen_version) {
        return;
    }
    seen_version = version;
    address_choice_t choice = followed->choice;
    net_addresses_t offered = addresses_chosen(&choice);
    if (has_started && memcmp(&offered, &current, sizeof(current)) != 0) {
        net_use_addresses(&offered);
    }
    current = offered;
    events_note();
}

net_addresses_t addresses_follow(const struct address_offer *offer)
{
    static events_part_t part = {.poll = take_offer};
    followed = offer;
    current = net_configured_addresses();
    events_register(&part);
    uint64_t deadline_ns = timer_now_ns() + FIRST_OFFER_WAIT_NS;
    while (seen_version == 0 && timer_now_ns() < deadline_ns) {
        events_wait(deadline_ns);
    }
    has_started = true;
    return current;
}
