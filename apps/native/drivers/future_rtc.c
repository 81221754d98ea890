/*
 * A real-time clock that starts every boot in 2040, for trying an app out in the future.
 * It needs no registers, and so suits any board; drivers/rtc/pl031.c shows how to reach them.
 *
 * Trusts: no client.
 */
#include "lib/pd.h"
#include "lib/rtc.h"

#define START_OF_2040_S 2208988800

microkit_msginfo protected(microkit_channel client, microkit_msginfo request)
{
    (void)client;
    if (microkit_msginfo_get_label(request) != RTC_GET_TIME) {
        return microkit_msginfo_new(PD_BAD_REQUEST, 0);
    }
    microkit_mr_set(0, START_OF_2040_S);
    return microkit_msginfo_new(0, 1);
}

void init(void)
{
}

void notified(microkit_channel channel)
{
    (void)channel;
}
