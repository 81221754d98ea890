/*
 * Stands in for a CAN driver whose bus is broken, which QEMU's never is. Each frame leaves the
 * controller one state worse than the last, and fails if that state is bus-off.
 */
#include "drivers/can/config.h"
#include "lib/can_link.h"
#include "lib/pd.h"

static const can_driver_config_t *const config = PD_CONFIG;

void notified(microkit_channel channel)
{
    (void)channel;
    const struct can_orders *orders = config->virt.orders;
    struct can_report *report = config->virt.report;
    uint32_t asked = orders->asked, starts = orders->starts, number = orders->number;
    if (report->starts != starts) {
        report->errors.state = CAN_ACTIVE;
        report->starts = starts;
    }
    if (report->finished != number) {
        report->errors.entered[++report->errors.state - CAN_WARNING]++;
        report->outcome = report->errors.state == CAN_BUS_OFF ? CAN_FAILED : CAN_SENT;
        report->finished = number;
    }
    report->answered = asked;
    microkit_notify(config->virt.channel);
}

void init(void)
{
    notified(config->virt.channel);
}
