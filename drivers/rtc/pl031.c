/*
 * The Arm PL031 real-time clock.
 *
 * Maps:   its registers.
 * Trusts: no client. None can set the clock, so none can mislead another.
 */
#include <arch.h>

#include "drivers/rtc/config.h"
#include "lib/pd.h"
#include "lib/rtc.h"

enum {
    SECONDS = 0x00,
    CONTROL = 0x0c,
};

#define CONTROL_RUNNING 1U

static const rtc_driver_config_t *const config = PD_CONFIG;

microkit_msginfo protected(microkit_channel client, microkit_msginfo request)
{
    (void)client;
    if (microkit_msginfo_get_label(request) != RTC_GET_TIME) {
        return microkit_msginfo_new(PD_BAD_REQUEST, 0);
    }
    microkit_mr_set(0, mmio_read32(config->device.registers + SECONDS));
    return microkit_msginfo_new(0, 1);
}

void init(void)
{
    /* On some revisions, starting a running clock sets it to zero. */
    if (!(mmio_read32(config->device.registers + CONTROL) & CONTROL_RUNNING)) {
        mmio_write32(config->device.registers + CONTROL, CONTROL_RUNNING);
    }
}

void notified(microkit_channel channel)
{
    (void)channel;
}
