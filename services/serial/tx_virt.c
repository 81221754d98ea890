/*
 * Shares console output among clients, a batch at a time and in turn.
 *
 * A batch stays in its client's queue until the driver has taken all of it. So a client whose
 * queue is empty knows that its output has left, which it must before the board is powered off.
 *
 * Maps:   the driver's Tx queue and each client's.
 * Trusts: the driver. No client.
 * State:  the batch that the driver has.
 * Bounds: a batch is at most the driver's queue, and each wake-up starts at most one.
 */
#include "lib/pd.h"
#include "lib/serial_queue.h"
#include "services/serial/config.h"

typedef struct {
    uint32_t client;
    uint32_t batch_bytes;
} state_t;

static const serial_virt_config_t *const config = PD_CONFIG;

static void serve(void)
{
    state_t *state = (state_t *)config->state.start;
    const serial_queue_t *driver = &config->driver;
    if (serial_request_room(driver) < driver->capacity) {
        return;
    }
    if (state->batch_bytes > 0) {
        const serial_queue_t *client = &config->clients[state->client];
        if (serial_consume(client, state->batch_bytes)) {
            microkit_notify(client->channel);
        }
        state->batch_bytes = 0;
    }
    for (uint32_t turn = 0; turn < config->client_count && state->batch_bytes == 0; turn++) {
        state->client = (state->client + 1) % config->client_count;
        state->batch_bytes = serial_copy(&config->clients[state->client], driver);
    }
    if (state->batch_bytes > 0) {
        microkit_notify(driver->channel);
    }
}

void init(void)
{
    serve();
    microkit_notify(config->driver.channel);
}

void notified(microkit_channel channel)
{
    (void)channel;
    serve();
}
