/*
 * lwIP's timers, without those of IGMP and MLD. They would wake an idle board ten times a second,
 * so multicast.c runs them only while a report is due.
 */
#include "lwip/opt.h"

#include "lwip/igmp.h"
#include "lwip/mld6.h"
#include "lwip/netif.h"

#undef LWIP_IGMP
#undef LWIP_IPV6_MLD
#define LWIP_IGMP 0
#define LWIP_IPV6_MLD 0

#include <../core/timeouts.c> /* NOLINT(bugprone-suspicious-include) */
