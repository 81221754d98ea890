/*
 * Passes the one app's console output on, unchanged, a batch at a time.
 *
 * A batch stays in its client's queue until the driver has taken all of it. So a client whose
 * queue is empty knows that its output has left, which it must before the board is powered off.
 *
 * Maps:   the driver's Tx queue and the client's.
 * Trusts: the driver. Not the client.
 * State:  the size of the batch that the driver has.
 * Bounds: a batch is at most the driver's queue, and each wake-up starts at most one.
 */
#include "lib/serial_step.h"
#include "services/serial/config.h"

static const serial_virt_config_t *const config = PD_CONFIG;

void init(void)
{
    uint32_t *batch_bytes = (uint32_t *)config->state.start;
    const serial_queue_t *driver = &config->driver;
    const serial_queue_t *client = &config->clients[0];
    if (serial_request_room(driver) < driver->capacity) {
        return;
    }
    if (*batch_bytes > 0) {
        STEP_STORE(batch_bytes, 0);
        serial_commit_consuming(client, *batch_bytes);
    }
    serial_repair(client);
    uint32_t count = serial_copy(client, driver, serial_length(client));
    if (count > 0) {
        STEP_STORE(batch_bytes, count);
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
