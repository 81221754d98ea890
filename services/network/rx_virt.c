/*
 * Routes received frames by destination: to the client with that MAC address, or to every client
 * for a broadcast or multicast address.
 *
 * Maps:   the receive buffers, read-only, and queues to the driver and to each client's copier.
 * Trusts: the driver. A copier can give back only what it holds.
 * State:  the references to each buffer. The last to go returns it to the driver.
 */
#include <arch.h>
#include <string.h>

#include "lib/net_queue.h"
#include "lib/net_status.h"
#include "lib/pd.h"
#include "services/network/config.h"

#define MAC_GROUP_BIT 1U

typedef struct {
    bool started;
    net_link_t link;
    /* A bit for each client, where a bare count would let one client drop another's reference. */
    uint32_t references[];
} state_t;

_Static_assert(CLIENTS_MAX <= 32, "a bit for each client");

static const net_rx_virt_config_t *const config = PD_CONFIG;
static state_t *state;
static uint16_t buffer_count;

static void give_to_driver(uint64_t offset)
{
    PD_REQUIRE(net_enqueue(&config->driver.free, config->buffers.io_address + offset, 0));
}

static void route(uint64_t offset, uint16_t len)
{
    if (len < NET_FRAME_BYTES_MIN || len > NET_FRAME_BYTES_MAX) {
        config->status->bad_lengths++;
        give_to_driver(offset);
        return;
    }
    /* Nobody writes these buffers, so no line is dirty; but one may hold an earlier frame. */
    const uint8_t *frame = config->buffers.start + offset;
    cache_clean_and_invalidate(frame, len);
    uint32_t *references = &state->references[offset / NET_BUFFER_BYTES];
    for (uint32_t index = 0; index < config->client_count; index++) {
        const net_rx_client_t *client = &config->clients[index];
        bool wanted = (frame[0] & MAC_GROUP_BIT) || memcmp(frame, client->mac, NET_MAC_BYTES) == 0;
        if (wanted && net_enqueue(&client->copier.active, offset, len)) {
            *references |= 1U << index;
        }
    }
    if (*references == 0) {
        config->status->undelivered++;
        give_to_driver(offset);
    } else {
        config->status->frames++;
    }
}

static void release(uint32_t client, uint64_t offset)
{
    if (!net_offset_is_valid(offset, buffer_count) ||
        !(state->references[offset / NET_BUFFER_BYTES] & 1U << client)) {
        config->status->bad_descriptors++;
    } else if ((state->references[offset / NET_BUFFER_BYTES] &= ~(1U << client)) == 0) {
        give_to_driver(offset);
    }
}

static void serve(void)
{
    net_descriptor_t buffer;
    do {
        while (net_dequeue(&config->driver.active, &buffer)) {
            uint64_t offset = buffer.io_or_offset - config->buffers.io_address;
            PD_REQUIRE(net_offset_is_valid(offset, buffer_count));
            route(offset, buffer.len);
        }
    } while (!net_request_signal(&config->driver.active));

    net_link_t link = config->driver_status->link;
    for (uint32_t index = 0; index < config->client_count; index++) {
        const net_connection_t *copier = &config->clients[index].copier;
        if (net_take_signal_request(&copier->active) || link != state->link) {
            microkit_notify(copier->channel);
        }
        /* Nobody holds more than every buffer, so this bound leaves nothing honest behind. */
        net_request_signal(&copier->free);
        for (unsigned left = buffer_count; left > 0 && net_dequeue(&copier->free, &buffer);
             left--) {
            release(index, buffer.io_or_offset);
        }
    }
    state->link = link;
    if (net_take_signal_request(&config->driver.free)) {
        microkit_notify(config->driver.channel);
    }
}

void init(void)
{
    state = (state_t *)config->state.start;
    buffer_count = config->buffers.bytes / NET_BUFFER_BYTES;
    PD_REQUIRE(sizeof(state_t) + buffer_count * sizeof(uint32_t) <= config->state.bytes);
    if (!state->started) {
        for (uint64_t index = 0; index < buffer_count; index++) {
            give_to_driver(index * NET_BUFFER_BYTES);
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
