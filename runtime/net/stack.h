/* The app's IP stack as a whole. Without a network grant, each of these does nothing. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint8_t address[4]; /* all zeros for DHCP */
    uint8_t netmask[4];
    uint8_t gateway[4];
    uint8_t dns[4];
} net_addresses_t;

/* Those of the system file. */
net_addresses_t net_configured_addresses(void);

/* Only an app whose addresses can be set and kept has this; elsewhere it is NULL. It may wait. */
__attribute__((weak)) net_addresses_t net_first_addresses(void);

/* From then on, the event loop serves it. */
void net_init(void);

void net_use_addresses(const net_addresses_t *addresses);

bool net_has_address(void);

/* Gives up at once with no link, and otherwise after ten seconds, or when interrupted. */
void net_wait_for_address(void);

/* Before power goes: lets what was sent arrive, for as long as the peers make progress. */
void net_drain(void);
