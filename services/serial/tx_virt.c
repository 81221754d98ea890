/*
 * Passes the one app's console output on, unchanged, a batch at a time.
 *
 * A batch stays in its client's queue until the driver has taken all of it. So a client whose
 * queue is empty knows that its output has left, which it must before the board is powered off.
 *
 * The supervisor may be a second client. Its line follows one more batch of the app's, so that it
 * comes after the app's last words, and yet no flood can hold it back.
 *
 * Maps:   the driver's Tx queue and each client's.
 * Trusts: the driver. No client.
 * State:  the batch that the driver has, and whose turn is next.
 * Bounds: a batch is at most the driver's queue, and each wake-up starts at most one.
 */
#include "lib/serial_step.h"
#include "services/serial/config.h"

enum {
    APP,
    SUPERVISOR,
};

typedef struct {
    uint32_t client;
    uint32_t batch_bytes;
    uint32_t is_supervisors_turn;
} state_t;

static const serial_virt_config_t *const config = PD_CONFIG;

void init(void)
{
    state_t *state = (state_t *)config->state.start;
    const serial_queue_t *driver = &config->driver;
    if (serial_request_room(driver) < driver->capacity) {
        return;
    }
    if (state->batch_bytes > 0) {
        STEP_STORE(&state->batch_bytes, 0);
        serial_commit_consuming(&config->clients[state->client], state->batch_bytes);
    }
    const serial_queue_t *client = &config->clients[APP];
    serial_repair(client);
    bool has_line =
        config->client_count > SUPERVISOR && serial_length(&config->clients[SUPERVISOR]) > 0;
    bool takes_line = has_line && (state->is_supervisors_turn || serial_length(client) == 0);
    client = takes_line ? &config->clients[SUPERVISOR] : client;
    uint32_t count = serial_copy(client, driver, serial_length(client));
    if (count > 0) {
        STEP_STORE(&state->client, takes_line ? SUPERVISOR : APP);
        STEP_STORE(&state->batch_bytes, count);
        STEP_STORE(&state->is_supervisors_turn, has_line && !takes_line);
        STEP_STORE(&driver->ring->tail, driver->ring->tail + count);
        step_commit();
        microkit_notify(driver->channel);
    }
}

void notified(microkit_channel channel)
{
    (void)channel;
    init();
}
