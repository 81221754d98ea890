/*
 * Passes console input, unchanged, to the one app.
 *
 * Maps:   the driver's Rx queue and the client's.
 * Trusts: the driver. Not the client.
 * State:  none but the queues.
 * Bounds: no byte is dropped. When the client's queue is full, input backs up to the sender.
 */
#include "lib/serial_step.h"
#include "services/serial/config.h"

static const serial_virt_config_t *const config = PD_CONFIG;

void init(void)
{
    serial_pass(&config->driver, &config->clients[0], serial_length(&config->driver));
}

void notified(microkit_channel channel)
{
    (void)channel;
    init();
}
