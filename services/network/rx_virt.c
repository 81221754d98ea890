/*
 * Routes frames by destination: to the client with that MAC address, or to every client but the
 * sender for a broadcast or multicast address. They come from the driver, or from a local client.
 *
 * Maps:   the receive buffers, read-only, and queues to their sources and to each client's copier.
 * Trusts: the driver, the Tx virtualiser, and the serial number's driver for the clients'
 *         addresses. A client can give back only what it holds.
 * State:  the references to each buffer. The last to go returns it to its source.
 * Bounds: each client or its copier has a limit on what it holds. The pool for local frames has
 * that many more for every client, and the device's pool for every client with no copier.
 */
#include <arch.h>
#include <string.h>

#include "lib/identity.h"
#include "lib/net_status.h"
#include "lib/net_step.h"
#include "lib/pd.h"
#include "services/network/config.h"

#define SPARE_BUFFERS_MIN 128

typedef struct {
    uint32_t issued_count; /* of the buffers, on the first start */
    uint32_t lent_count;
    /* A bit for each client, where a bare count would let one client drop another's reference. */
    uint32_t references[];
} state_t;

_Static_assert(CLIENTS_MAX <= 32, "a bit for each client");

static const net_rx_virt_config_t *const config = PD_CONFIG;
static state_t *state;
static uint16_t buffer_count;
static uint32_t held_counts[CLIENTS_MAX];
static uint8_t macs[CLIENTS_MAX][NET_MAC_BYTES];
static net_link_t link;

static void give_to_source(uint64_t offset)
{
    bool local = offset / NET_BUFFER_BYTES >= config->device_buffer_count;
    PD_REQUIRE(net_step_put(local ? &config->local.free : &config->driver.free,
                            config->buffers.io_address + offset, 0));
}

static bool is_for(const uint8_t *frame, const uint8_t *mac, bool local)
{
    if (frame[0] & NET_MAC_GROUP_BIT) {
        return !local || memcmp(frame + NET_MAC_BYTES, mac, NET_MAC_BYTES) != 0;
    }
    return memcmp(frame, mac, NET_MAC_BYTES) == 0;
}

static void route(uint64_t offset, uint16_t len, bool local)
{
    if (len < NET_FRAME_BYTES_MIN || len > NET_FRAME_BYTES_MAX) {
        config->status->bad_lengths++;
        give_to_source(offset);
        return;
    }
    /* The processor does not write the device's buffers, but a line may hold an earlier frame. */
    const uint8_t *frame = config->buffers.start + offset;
    if (!config->device_is_coherent) {
        cache_clean_and_invalidate(frame, len);
    }
    uint32_t references = 0;
    for (uint32_t index = 0; index < config->client_count; index++) {
        const net_rx_client_t *client = &config->clients[index];
        if (!is_for(frame, macs[index], local)) {
            continue;
        }
        bool put = held_counts[index] < client->buffers_max &&
                   net_step_put(&client->connection.active, offset, len);
        references |= (uint32_t)put << index;
        held_counts[index] += put;
        if (client->status != NULL) {
            ++*(put ? &client->status->frames : &client->status->undelivered);
        }
    }
    if (references == 0) {
        config->status->undelivered++;
        give_to_source(offset);
    } else {
        config->status->frames++;
        STEP_STORE(&state->references[offset / NET_BUFFER_BYTES], references);
        STEP_STORE(&state->lent_count, state->lent_count + 1);
    }
}

static void route_all(const net_queue_t *source, bool local)
{
    do {
        for (net_descriptor_t frame; net_step_take(source, &frame); step_commit()) {
            uint64_t offset = frame.io_or_offset - config->buffers.io_address;
            PD_REQUIRE(net_offset_is_valid(offset, buffer_count));
            route(offset, frame.len, local);
        }
    } while (!net_request_signal(source));
}

/* False if the client does not hold that buffer. */
static bool release(uint32_t client, uint64_t offset)
{
    if (!net_offset_is_valid(offset, buffer_count)) {
        return false;
    }
    uint32_t *references = &state->references[offset / NET_BUFFER_BYTES];
    if (!(*references & 1U << client)) {
        return false;
    }
    held_counts[client]--;
    STEP_STORE(references, *references & ~(1U << client));
    if (*references == 1U << client) {
        STEP_STORE(&state->lent_count, state->lent_count - 1);
        give_to_source(offset);
    }
    return true;
}

static void reclaim(bool ask_for_signals)
{
    for (uint32_t index = 0; index < config->client_count; index++) {
        const net_queue_t *returned = &config->clients[index].connection.free;
        ask_for_signals ? (void)net_request_signal(returned) : net_cancel_signal(returned);
        net_descriptor_t buffer;
        for (unsigned left = held_counts[index]; left > 0 && net_step_take(returned, &buffer);
             left--, step_commit()) {
            config->status->bad_descriptors += !release(index, buffer.io_or_offset);
        }
    }
}

/* The Tx virtualiser may be holding frames back, until there is a buffer for every client. */
static void serve_local_senders(void)
{
    const net_queue_t *pool = &config->local.free;
    if (!net_wants_signal(pool)) {
        return;
    }
    reclaim(true);
    if (net_queue_length(pool) >= config->client_count) {
        net_cancel_signal(pool);
        microkit_notify(config->local.channel);
    }
}

/* While the device has buffers to spare, those that come back can wait for the next frame. */
static void serve(void)
{
    reclaim(false);
    route_all(&config->driver.active, false);
    if (config->local.active.ring != NULL) {
        route_all(&config->local.active, true);
    }
    net_link_t known_link = link;
    link = config->driver_status->link;
    for (uint32_t index = 0; index < config->client_count; index++) {
        const net_connection_t *client = &config->clients[index].connection;
        if (net_take_signal_request(&client->active) || link != known_link) {
            /* Only one signal can be deferred, and a second would take its place. */
            (index == 0 ? microkit_deferred_notify : microkit_notify)(client->channel);
        }
    }
    if (state->lent_count + SPARE_BUFFERS_MIN > config->device_buffer_count) {
        reclaim(true);
    }
    if (config->local.active.ring != NULL) {
        serve_local_senders(); /* after every other reclaim, or it could miss what that freed */
    }
    if (net_take_signal_request(&config->driver.free)) {
        microkit_notify(config->driver.channel);
    }
}

/* PD_ATTACH, from a client with no copier: it holds nothing now. */
microkit_msginfo protected(microkit_channel channel, microkit_msginfo request)
{
    (void)request;
    for (uint32_t index = 0; index < config->client_count; index++) {
        if (config->clients[index].connection.channel == channel) {
            net_reset(&config->clients[index].connection);
            for (uint64_t buffer = 0; held_counts[index] > 0; buffer++, step_commit()) {
                release(index, buffer * NET_BUFFER_BYTES);
            }
        }
    }
    serve();
    return microkit_msginfo_new(0, 0);
}

void init(void)
{
    for (uint32_t index = 0; index < config->client_count; index++) {
        const net_rx_client_t *client = &config->clients[index];
        identity_derive_mac(client->identity, client->mac, macs[index]);
    }
    state = (state_t *)config->state.start;
    buffer_count = config->device_buffer_count + config->local_buffer_count;
    PD_REQUIRE(sizeof(state_t) + buffer_count * sizeof(uint32_t) <= config->state.bytes);
    for (; state->issued_count < buffer_count; step_commit()) {
        give_to_source((uint64_t)state->issued_count * NET_BUFFER_BYTES);
        STEP_STORE(&state->issued_count, state->issued_count + 1);
    }
    for (unsigned buffer = 0; buffer < buffer_count; buffer++) {
        for (uint32_t holders = state->references[buffer]; holders != 0; holders &= holders - 1) {
            held_counts[__builtin_ctz(holders)]++;
        }
    }
    serve();
}

void notified(microkit_channel channel)
{
    (void)channel;
    serve();
}
