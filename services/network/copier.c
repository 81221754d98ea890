/*
 * Copies one client's frames out of the shared receive buffers, so that the client never sees
 * another's traffic and cannot hold on to a buffer that another needs.
 *
 * Maps:   the receive buffers, read-only; the client's buffers; a connection to each side.
 * Trusts: the Rx virtualiser. Not the client.
 * State:  none but the queues.
 * Bounds: each frame takes at most one of the client's descriptors. With none, it is dropped; but
 *         a sole client's frames wait, so that a flood backs up to the device and costs nothing.
 */
#include <arch.h>

#include "lib/net_status.h"
#include "lib/net_step.h"
#include "lib/pd.h"
#include "services/network/config.h"

static const net_copier_config_t *const config = PD_CONFIG;
static net_link_t link;

static void deliver(net_descriptor_t frame)
{
    PD_REQUIRE(frame.len <= NET_BUFFER_BYTES &&
               frame.io_or_offset <= config->device_buffers.bytes - NET_BUFFER_BYTES);
    net_descriptor_t target;
    if (!net_step_take(&config->client.free, &target)) {
        config->status->undelivered++;
        return;
    }
    if (!net_offset_is_valid(target.io_or_offset, config->client.free.capacity)) {
        config->status->bad_descriptors++;
        return;
    }
    arch_copy(config->client_buffers.start + target.io_or_offset,
              config->device_buffers.start + frame.io_or_offset, frame.len);
    bool put = net_step_put(&config->client.active, target.io_or_offset, frame.len);
    ++*(put ? &config->status->frames : &config->status->undelivered);
}

static void serve(bool may_wait)
{
    const net_queue_t *room = &config->client.free;
    for (net_descriptor_t frame;;) {
        if (may_wait && net_queue_length(room) == 0 && net_request_signal(room)) {
            net_cancel_signal(&config->virt.active);
            break;
        }
        if (net_step_take(&config->virt.active, &frame)) {
            deliver(frame);
            PD_REQUIRE(net_step_put(&config->virt.free, frame.io_or_offset, 0));
            step_commit();
        } else if (net_request_signal(&config->virt.active)) {
            break;
        }
    }

    net_link_t known_link = link;
    link = config->driver_status->link;
    if (net_take_signal_request(&config->client.active) || link != known_link) {
        microkit_deferred_notify(config->client.channel);
    }
    if (net_take_signal_request(&config->virt.free)) {
        microkit_notify(config->virt.channel);
    }
}

/* PD_ATTACH: all of the client's buffers are free. */
microkit_msginfo protected(microkit_channel channel, microkit_msginfo request)
{
    (void)channel;
    (void)request;
    net_reset(&config->client);
    serve(false); /* What came while it was away is dropped, and is no overrun. */
    config->status->undelivered = 0;
    for (uint64_t index = 0; index < config->client.free.capacity; index++) {
        net_enqueue(&config->client.free, index * NET_BUFFER_BYTES, 0);
    }
    return microkit_msginfo_new(0, 0);
}

void init(void)
{
    PD_REQUIRE(config->client.free.capacity <= config->client_buffers.bytes / NET_BUFFER_BYTES);
    serve(config->sole_client);
}

void notified(microkit_channel channel)
{
    (void)channel;
    serve(config->sole_client);
}
