/*
 * All of a Tx virtualiser but its policy, which is the choice of whose frame goes next. Policies
 * keep the same state, so one can be restarted as another while frames flow.
 *
 * Maps:   each client's transmit buffers, read-only; a connection to each client and to the driver.
 *         With several clients, also the receive buffers, for frames from one to another.
 * Trusts: the driver, the Rx virtualiser, and the serial number's driver for the clients'
 *         addresses. No client.
 * State:  which buffers are in flight. None can be sent twice at once, and the driver's queue has
 *         room for all of them, so no client can crowd another out.
 * Bounds: one wake-up takes no more descriptors from a client than it has buffers, and gives it an
 *         equal share of the free buffers for local frames. Past that share, its frames wait.
 */
#pragma once

#include <arch.h>
#include <string.h>

#include "lib/identity.h"
#include "lib/net_status.h"
#include "lib/net_step.h"
#include "lib/pd.h"
#include "services/network/config.h"

/* Below this, sent buffers wait for the next frame to fetch them, unless a client is waiting. */
#define FRAMES_IN_FLIGHT_MANY 16

static const net_tx_virt_config_t *const config = PD_CONFIG;
static const net_tx_client_t *clients_end;
static uint8_t macs[CLIENTS_MAX][NET_MAC_BYTES];
static bool has_local_frames;
static uint16_t local_shares[CLIENTS_MAX]; /* what is left of each */
static bool has_returned_buffers = true;   /* Our last life may have. */

#define FOR_EACH_CLIENT(client)                                                                    \
    for (const net_tx_client_t *(client) = config->clients; (client) < clients_end; (client)++)

/* The policy. It calls send_next, for a client at most as often as that has buffers. */
static void send_by_policy(void);

/* Copies a frame to the Rx virtualiser if another client wants it. True if nobody else does. */
static bool switch_locally(const net_tx_client_t *sender, const uint8_t *frame, uint16_t len)
{
    bool to_group = frame[0] & NET_MAC_GROUP_BIT;
    bool to_client = false;
    for (uint32_t index = 0; index < config->client_count; index++) {
        to_client |= memcmp(frame, macs[index], NET_MAC_BYTES) == 0;
    }
    if (to_group || to_client) {
        net_descriptor_t copy;
        PD_REQUIRE(net_step_take(&config->local.free, &copy));
        local_shares[sender - config->clients]--;
        has_local_frames = true;
        uint64_t offset = copy.io_or_offset - config->rx_buffers.io_address;
        memcpy(config->rx_buffers.start + offset, frame, len);
        PD_REQUIRE(net_step_put(&config->local.active, copy.io_or_offset, len));
    }
    return to_client;
}

/* True if the device is to have it. */
static bool prepare(const net_tx_client_t *client, uint64_t offset, uint16_t len)
{
    if (len < NET_FRAME_BYTES_MIN || len > NET_FRAME_BYTES_MAX) {
        client->status->bad_lengths++;
        return false;
    }
    uint8_t *frame = client->wire.start + offset;
    if (client->copied) { /* So that the client cannot change what we are about to check. */
        arch_copy(frame, client->buffers.start + offset, len);
    }
    const uint8_t *mac = macs[client - config->clients];
    if (!client->any_source && memcmp(frame + NET_MAC_BYTES, mac, NET_MAC_BYTES) != 0) {
        client->status->forged++;
        return false;
    }
    client->status->frames++;
    if (!config->device_is_coherent) {
        cache_clean(frame, len);
    }
    return config->client_count == 1 || !switch_locally(client, frame, len);
}

/* Deals with the client's next descriptor. Returns the bytes to charge; 0 if it took none. */
static uint16_t send_next(const net_tx_client_t *client)
{
    net_descriptor_t frame;
    if ((config->client_count > 1 && local_shares[client - config->clients] == 0) ||
        !net_step_take(&client->connection.active, &frame)) {
        return 0;
    }
    uint64_t offset = frame.io_or_offset;
    if (frame.oid != 0 || !net_offset_is_valid(offset, client->connection.active.capacity) ||
        client->state->in_flight[offset / NET_BUFFER_BYTES]) {
        client->status->bad_descriptors++;
    } else if (prepare(client, offset, frame.len)) {
        STEP_STORE(&client->state->in_flight[offset / NET_BUFFER_BYTES], true);
        STEP_STORE(config->frames_in_flight, *config->frames_in_flight + 1);
        PD_REQUIRE(
            net_step_put(&config->driver.active, client->wire.io_address + offset, frame.len));
    } else {
        has_returned_buffers |= net_step_put(&client->connection.free, offset, 0);
    }
    step_commit();
    return frame.len < NET_FRAME_BYTES_MIN ? NET_FRAME_BYTES_MIN : frame.len;
}

static void give_back(uint64_t io_address)
{
    FOR_EACH_CLIENT(client) {
        uint64_t offset = io_address - client->wire.io_address;
        if (offset < client->wire.bytes) {
            STEP_STORE(&client->state->in_flight[offset / NET_BUFFER_BYTES], false);
            STEP_STORE(config->frames_in_flight, *config->frames_in_flight - 1);
            /* Fails only if the client has spoilt its own queue, and then the loss is its own. */
            has_returned_buffers |= net_step_put(&client->connection.free, offset, 0);
            return;
        }
    }
    pd_panic("the driver gave back a buffer that belongs to no client");
}

static void share_local_buffers(void)
{
    uint16_t share = net_queue_length(&config->local.free) / config->client_count;
    for (uint32_t index = 0; index < config->client_count; index++) {
        local_shares[index] = share;
    }
}

static void ask_for_local_buffers(void)
{
    FOR_EACH_CLIENT(client) {
        if (local_shares[client - config->clients] > 0) {
            continue;
        }
        /* A queue that claims more than it can hold is corrupt, and earns no further wake-up. */
        uint16_t waiting = net_queue_length(&client->connection.active);
        if (waiting > 0 && waiting <= client->connection.active.capacity) {
            net_request_signal(&config->local.free);
            has_local_frames = true;
        }
    }
}

/* Returns whether the driver should signal when it next gives a buffer back. */
static bool serve_clients(void)
{
    for (net_descriptor_t sent; net_step_take(&config->driver.free, &sent); step_commit()) {
        give_back(sent.io_or_offset);
    }
    /* Asking first costs at most a spare signal, and needs no loop that a client could prolong. */
    FOR_EACH_CLIENT(client) {
        net_request_signal(&client->connection.active);
    }
    if (config->client_count > 1) {
        share_local_buffers();
    }
    send_by_policy();
    if (config->client_count > 1) {
        ask_for_local_buffers();
    }

    bool one_waits = false;
    FOR_EACH_CLIENT(client) {
        if (has_returned_buffers && net_take_signal_request(&client->connection.free)) {
            microkit_notify(client->connection.channel);
        }
        one_waits |= net_wants_signal(&client->connection.free);
    }
    has_returned_buffers = false;
    return one_waits || *config->frames_in_flight >= FRAMES_IN_FLIGHT_MANY;
}

static void serve(void)
{
    bool is_new_request = false;
    for (bool done = false; !done;) {
        if (serve_clients()) {
            is_new_request |= net_renew_request(&config->driver.free);
            atomic_thread_fence(memory_order_seq_cst);
            done = net_queue_length(&config->driver.free) == 0;
        } else {
            net_cancel_signal(&config->driver.free);
            done = true;
        }
    }
    if (net_take_signal_request(&config->driver.active) || is_new_request) {
        microkit_deferred_notify(config->driver.channel);
    }
    if (has_local_frames) { /* Also for those that wait: that makes it reclaim buffers. */
        has_local_frames = false;
        microkit_notify(config->local.channel);
    }
}

/* PD_ATTACH: the client's buffers are free, but for those that the driver will yet give back. */
microkit_msginfo protected(microkit_channel channel, microkit_msginfo request)
{
    (void)request;
    FOR_EACH_CLIENT(client) {
        if (client->connection.channel != channel) {
            continue;
        }
        net_reset(&client->connection);
        for (uint64_t index = 0; index < client->connection.free.capacity; index++) {
            if (!client->state->in_flight[index]) {
                net_enqueue(&client->connection.free, index * NET_BUFFER_BYTES, 0);
            }
        }
    }
    return microkit_msginfo_new(0, 0);
}

void init(void)
{
    clients_end = config->clients + config->client_count;
    FOR_EACH_CLIENT(client) {
        identity_derive_mac(client->identity, client->mac, macs[client - config->clients]);
    }
    serve();
}

void notified(microkit_channel channel)
{
    (void)channel;
    serve();
}
