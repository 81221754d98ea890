/*
 * Passes console input, unchanged, to the client that has the keyboard.
 *
 * Maps:   the driver's Rx queue and each client's.
 * Trusts: the driver. No client.
 * State:  who has the keyboard.
 * Bounds: no byte is dropped. When that client's queue is full, input backs up to the sender.
 */
#include "lib/pd.h"
#include "lib/serial_queue.h"
#include "services/serial/config.h"

typedef struct {
    uint32_t focus;
} state_t;

static const serial_virt_config_t *const config = PD_CONFIG;

static void serve(void)
{
    const state_t *state = (const state_t *)config->state.start;
    const serial_queue_t *client = &config->clients[state->focus];
    /* Asking first costs at most a spare signal, and needs no loop that a client could prolong. */
    if (serial_length(&config->driver) > serial_room(client)) {
        serial_request_room(client);
    }
    uint32_t count = serial_copy(&config->driver, client);
    if (count > 0) {
        if (serial_consume(&config->driver, count)) {
            microkit_notify(config->driver.channel);
        }
        microkit_notify(client->channel);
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
