/*
 * The sDDF timer protocol, for a driver to include: one timeout for each channel.
 *
 * Maps:   its private deadlines.
 * Trusts: the supervisor. No client.
 * Bounds: one pass over the channels for each call or interrupt.
 */
#pragma once

#include "drivers/timer/config.h"
#include "lib/pd.h"
#include "lib/timer.h"

static const timer_driver_config_t *const config = PD_CONFIG;

/* The driver's part: interrupt at this time, or never. Sooner does no harm. */
static void arm(uint64_t time_ns);

static void expire_and_arm(void)
{
    uint64_t now_ns = timer_now_ns();
    uint64_t next_ns = TIME_NEVER;
    for (microkit_channel client = 0; client < PD_CHANNELS_MAX; client++) {
        uint64_t deadline_ns = config->deadlines_ns[client];
        if (deadline_ns > now_ns) {
            next_ns = deadline_ns < next_ns ? deadline_ns : next_ns;
        } else if (deadline_ns != 0) {
            microkit_notify(client);
            config->deadlines_ns[client] = 0;
        }
    }
    arm(next_ns);
}

microkit_msginfo protected(microkit_channel client, microkit_msginfo request)
{
    uint64_t label = microkit_msginfo_get_label(request);
    if (label == TIMER_GET_TIME) {
        microkit_mr_set(0, timer_now_ns());
        return microkit_msginfo_new(0, 1);
    }
    if (label != TIMER_SET_TIMEOUT || microkit_msginfo_get_count(request) != 1) {
        return microkit_msginfo_new(PD_BAD_REQUEST, 0);
    }
    config->deadlines_ns[client] = timer_add_ns(timer_now_ns(), microkit_mr_get(0));
    expire_and_arm();
    return microkit_msginfo_new(0, 0);
}

/* The supervisor outranks us and waits for nobody. So it signals, and we ask for its deadline. */
static void follow_supervisor(void)
{
    pd_call(PD_SUPERVISOR_CHANNEL, PD_ASK_ALARM, 0);
    config->deadlines_ns[PD_SUPERVISOR_CHANNEL] = microkit_mr_get(0);
    expire_and_arm();
}

void notified(microkit_channel channel)
{
    if (channel == config->device.irq) {
        expire_and_arm();
        microkit_deferred_irq_ack(channel);
    } else {
        follow_supervisor();
    }
}
