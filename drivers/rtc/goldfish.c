/*
 * The goldfish clock, as the time of day.
 *
 * Maps:   its registers, read-only: the timer's driver has its alarm.
 * Trusts: no client. None can set the clock, so none can mislead another.
 */
#include "drivers/goldfish.h"
#include "drivers/rtc/config.h"
#include "lib/rtc.h"
#include "lib/timer.h"

static const rtc_driver_config_t *const config = PD_CONFIG;

microkit_msginfo protected(microkit_channel client, microkit_msginfo request)
{
    (void)client;
    if (microkit_msginfo_get_label(request) != RTC_GET_TIME) {
        return microkit_msginfo_new(PD_BAD_REQUEST, 0);
    }
    microkit_mr_set(0, goldfish_time_ns(config->device.registers) / NS_PER_S);
    return microkit_msginfo_new(0, 1);
}

void init(void)
{
}

void notified(microkit_channel channel)
{
    (void)channel;
}
