/*
 * Moves bytes between the serial queues and a UART, for its driver to include.
 *
 * Maps:   its registers, and a queue to each serial virtualiser.
 * Trusts: the virtualisers.
 * State:  none but the queues. When Rx is full, input waits in the UART. A byte cannot be moved and
 *         counted in one step, so a restart may lose one of input, or repeat a burst of output.
 */
#include "drivers/serial/config.h"
#include "lib/pd.h"
#include "lib/serial_queue.h"

static const serial_driver_config_t *const config = PD_CONFIG;

/* The driver's part. */
static int take_byte(void);      /* or -1 */
static uint32_t fifo_room(void); /* for output; it must read the UART, to land posted writes */
static void put_byte(uint8_t byte);
static void interrupt_on(bool input, bool room);

/* Returns whether to wait for more. */
static bool receive(const serial_queue_t *rx)
{
    uint32_t room = serial_room(rx) > 0 ? serial_room(rx) : serial_request_room(rx);
    uint32_t count = 0;
    for (int byte; count < room && (byte = take_byte()) >= 0; count++) {
        serial_put(rx, 0, (uint8_t)byte);
        serial_publish(rx, 1);
    }
    if (count > 0) {
        microkit_notify(rx->channel);
    }
    return room > 0;
}

/* Returns whether any is left. A byte that is consumed has reached the UART. */
static bool transmit(const serial_queue_t *tx)
{
    uint32_t length = serial_length(tx);
    bool must_notify = false;
    for (uint32_t room = length > 0 ? fifo_room() : 0; room > 0 && length > 0;) {
        uint32_t burst = length < room ? length : room;
        for (uint32_t index = 0; index < burst; index++) {
            put_byte(serial_peek(tx, index));
        }
        room = fifo_room();
        must_notify |= serial_consume(tx, burst);
        length -= burst;
    }
    if (must_notify) {
        microkit_notify(tx->channel);
    }
    return length > 0;
}

static void serve(void)
{
    bool wants_input = config->rx.ring != NULL && receive(&config->rx);
    interrupt_on(wants_input, transmit(&config->tx));
}

void notified(microkit_channel channel)
{
    serve();
    if (channel == config->device.irq) {
        microkit_deferred_irq_ack(channel);
    }
}
