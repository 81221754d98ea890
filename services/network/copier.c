/*
 * Copies one client's frames out of the shared receive buffers, so that the client never sees
 * another's traffic and cannot hold on to a buffer that the device needs.
 *
 * Maps:   the receive buffers, read-only; the client's buffers; a connection to each side.
 * Trusts: the Rx virtualiser. Not the client.
 * Bounds: each frame takes at most one of the client's descriptors. With none, it is dropped.
 */
#include <string.h>

#include "lib/net_queue.h"
#include "lib/net_status.h"
#include "lib/pd.h"
#include "services/network/config.h"

typedef struct {
    bool started;
    net_link_t link;
} state_t;

static const net_copier_config_t *const config = PD_CONFIG;
static state_t *state;

static void deliver(net_descriptor_t frame)
{
    PD_REQUIRE(frame.len <= NET_BUFFER_BYTES &&
               frame.io_or_offset <= config->device_buffers.bytes - NET_BUFFER_BYTES);
    net_descriptor_t target;
    if (!net_dequeue(&config->client.free, &target)) {
        config->status->undelivered++;
        return;
    }
    if (!net_offset_is_valid(target.io_or_offset, config->client.free.capacity)) {
        config->status->bad_descriptors++;
        return;
    }
    memcpy(config->client_buffers.start + target.io_or_offset,
           config->device_buffers.start + frame.io_or_offset, frame.len);
    if (net_enqueue(&config->client.active, target.io_or_offset, frame.len)) {
        config->status->frames++;
    } else {
        config->status->undelivered++;
    }
}

static void serve(void)
{
    do {
        for (net_descriptor_t frame; net_dequeue(&config->virt.active, &frame);) {
            deliver(frame);
            PD_REQUIRE(net_enqueue(&config->virt.free, frame.io_or_offset, 0));
        }
    } while (!net_request_signal(&config->virt.active));

    net_link_t link = config->driver_status->link;
    if (net_take_signal_request(&config->client.active) || link != state->link) {
        microkit_notify(config->client.channel);
    }
    state->link = link;
    if (net_take_signal_request(&config->virt.free)) {
        microkit_notify(config->virt.channel);
    }
}

void init(void)
{
    uint64_t buffer_count = config->client.free.capacity;
    PD_REQUIRE(buffer_count * NET_BUFFER_BYTES <= config->client_buffers.bytes);
    state = (state_t *)config->state.start;
    if (!state->started) {
        for (uint64_t index = 0; index < buffer_count; index++) {
            net_enqueue(&config->client.free, index * NET_BUFFER_BYTES, 0);
        }
        state->started = true;
    }
    serve();
}

void notified(microkit_channel channel)
{
    (void)channel;
    serve();
}
