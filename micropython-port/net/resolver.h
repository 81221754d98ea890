/* Names to addresses, without blocking. */
#pragma once

#include "lwip/ip_addr.h"

/* getaddrinfo's codes, which MicroPython raises as they are. */
#define NET_NO_SUCH_NAME (-2)
#define NET_NO_ANSWER (-3)
#define NET_LOOKUP_PENDING 1

/*
 * Returns 0 with the address, one of the codes above, or NET_LOOKUP_PENDING. `ticket` starts at 0;
 * while the answer is pending, call again with it after each event. A lookup may be abandoned.
 */
int net_resolve(const char *name, uint32_t *ticket, ip_addr_t *address);
