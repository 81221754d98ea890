/*
 * Passes clients' frames to the driver, one from each in turn.
 *
 * Maps:   each client's transmit buffers, read-only, to clean the cache; a connection to each
 *         client and to the driver.
 * Trusts: the driver. No client.
 * State:  which buffers are in flight. None can be sent twice at once, and the driver's queue has
 *         room for all of them, so no client can crowd another out.
 * Bounds: one wake-up takes no more descriptors from a client than it has buffers.
 */
#include <arch.h>

#include "lib/net_queue.h"
#include "lib/net_status.h"
#include "lib/pd.h"
#include "services/network/config.h"

static const net_tx_virt_config_t *const config = PD_CONFIG;

static void transmit(const net_tx_client_t *client, net_descriptor_t frame)
{
    uint64_t offset = frame.io_or_offset;
    if (frame.oid != 0 || !net_offset_is_valid(offset, client->connection.active.capacity) ||
        client->in_flight[offset / NET_BUFFER_BYTES]) {
        client->status->bad_descriptors++;
        return;
    }
    if (frame.len < NET_FRAME_BYTES_MIN || frame.len > NET_FRAME_BYTES_MAX) {
        client->status->bad_lengths++;
        net_enqueue(&client->connection.free, offset, 0);
        return;
    }
    cache_clean(client->buffers.start + offset, frame.len);
    client->in_flight[offset / NET_BUFFER_BYTES] = true;
    client->status->frames++;
    PD_REQUIRE(net_enqueue(&config->driver.active, client->buffers.io_address + offset, frame.len));
}

static void give_back(uint64_t io_address)
{
    for (uint32_t index = 0; index < config->client_count; index++) {
        const net_tx_client_t *client = &config->clients[index];
        uint64_t offset = io_address - client->buffers.io_address;
        if (offset < client->buffers.bytes) {
            client->in_flight[offset / NET_BUFFER_BYTES] = false;
            /* Fails only if the client has spoilt its own queue, and then the loss is its own. */
            net_enqueue(&client->connection.free, offset, 0);
            return;
        }
    }
    pd_panic("the driver gave back a buffer that belongs to no client");
}

static void take_turns(void)
{
    for (uint32_t index = 0; index < config->client_count; index++) {
        net_request_signal(&config->clients[index].connection.active);
    }
    bool busy = true;
    for (uint32_t round = 0; busy; round++) {
        busy = false;
        for (uint32_t index = 0; index < config->client_count; index++) {
            const net_tx_client_t *client = &config->clients[index];
            net_descriptor_t frame;
            if (round < client->connection.active.capacity &&
                net_dequeue(&client->connection.active, &frame)) {
                transmit(client, frame);
                busy = true;
            }
        }
    }
}

static void serve(void)
{
    do {
        for (net_descriptor_t sent; net_dequeue(&config->driver.free, &sent);) {
            give_back(sent.io_or_offset);
        }
    } while (!net_request_signal(&config->driver.free));

    take_turns();

    for (uint32_t index = 0; index < config->client_count; index++) {
        const net_connection_t *client = &config->clients[index].connection;
        if (net_take_signal_request(&client->free)) {
            microkit_notify(client->channel);
        }
    }
    if (net_take_signal_request(&config->driver.active)) {
        microkit_notify(config->driver.channel);
    }
}

void init(void)
{
    serve();
}

void notified(microkit_channel channel)
{
    (void)channel;
    serve();
}
