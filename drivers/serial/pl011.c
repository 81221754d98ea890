/*
 * The Arm PL011 UART.
 *
 * Maps:   its registers, and a queue to each serial virtualiser.
 * Trusts: the virtualisers.
 * State:  none but the queues. When Rx is full, input waits in the UART. A byte cannot be moved and
 *         counted in one step, so a restart may lose one of input, or repeat a burst of output.
 */
#include <arch.h>

#include "drivers/serial/config.h"
#include "lib/pd.h"
#include "lib/serial_queue.h"

enum {
    DATA = 0x00,
    FLAGS = 0x18,
    BAUD_INTEGER = 0x24,
    BAUD_FRACTION = 0x28,
    LINE_CONTROL = 0x2c,
    CONTROL = 0x30,
    INTERRUPT_MASK = 0x38,
    INTERRUPT_CLEAR = 0x44,
};

#define FLAG_RX_EMPTY (1U << 4)
#define FLAG_TX_FULL (1U << 5)
#define FLAG_TX_EMPTY (1U << 7)
#define LINE_8N1_WITH_FIFOS 0x70U
#define CONTROL_ENABLE_RX_AND_TX 0x301U
#define INTERRUPT_RX (1U << 4 | 1U << 6) /* the FIFO's level, or its time-out */
#define INTERRUPT_TX (1U << 5)
#define FIFO_BYTES 16U /* the smallest of any revision */

static const serial_driver_config_t *const config = PD_CONFIG;

static uint32_t read_register(uintptr_t offset)
{
    return mmio_read32(config->device.registers + offset);
}

static void write_register(uintptr_t offset, uint32_t value)
{
    mmio_write32(config->device.registers + offset, value);
}

/* Returns the interrupts to wait for. */
static uint32_t receive(void)
{
    const serial_queue_t *rx = &config->rx;
    if (rx->ring == NULL) {
        return 0;
    }
    uint32_t room = serial_room(rx);
    if (room == 0) {
        room = serial_request_room(rx);
    }
    uint32_t count = 0;
    while (count < room && !(read_register(FLAGS) & FLAG_RX_EMPTY)) {
        serial_put(rx, 0, (uint8_t)read_register(DATA));
        serial_publish(rx, 1);
        count++;
    }
    if (count > 0) {
        microkit_notify(rx->channel);
    }
    return room > 0 ? INTERRUPT_RX : 0;
}

/* Returns the interrupts to wait for. */
static uint32_t transmit(void)
{
    const serial_queue_t *tx = &config->tx;
    uint32_t length = serial_length(tx);
    if (length == 0) {
        return 0;
    }
    write_register(INTERRUPT_CLEAR, INTERRUPT_TX);
    bool must_notify = false;
    /* Each burst ends in a read, so a byte that is consumed has reached the UART. */
    for (uint32_t flags = read_register(FLAGS); !(flags & FLAG_TX_FULL) && length > 0;) {
        uint32_t burst = !(flags & FLAG_TX_EMPTY) ? 1 : length < FIFO_BYTES ? length : FIFO_BYTES;
        for (uint32_t index = 0; index < burst; index++) {
            write_register(DATA, serial_peek(tx, index));
        }
        flags = read_register(FLAGS);
        must_notify |= serial_consume(tx, burst);
        length -= burst;
    }
    if (must_notify) {
        microkit_notify(tx->channel);
    }
    return length > 0 ? INTERRUPT_TX : 0;
}

static void serve(void)
{
    uint32_t interrupts = receive();
    write_register(INTERRUPT_MASK, interrupts | transmit());
}

void init(void)
{
    /* Setting the line up again would empty the FIFOs under a restart. */
    if (read_register(LINE_CONTROL) != LINE_8N1_WITH_FIFOS) {
        uint64_t sixty_fourths = (4ULL * config->clock_hz + config->baud / 2) / config->baud;
        write_register(CONTROL, 0);
        write_register(BAUD_INTEGER, (uint32_t)(sixty_fourths / 64));
        write_register(BAUD_FRACTION, sixty_fourths % 64);
        write_register(LINE_CONTROL, LINE_8N1_WITH_FIFOS);
    }
    write_register(CONTROL, CONTROL_ENABLE_RX_AND_TX);
    serve();
    pd_report(PD_REPORT_READY, 0, 0);
}

void notified(microkit_channel channel)
{
    serve();
    if (channel == config->device.irq) {
        microkit_deferred_irq_ack(channel);
    }
}
