/*
 * The i.MX UART.
 *
 * Maps:   its registers, and a queue to each serial virtualiser.
 * Trusts: the virtualisers.
 * State:  none but the queues. When Rx is full, input waits in the UART, which holds 32 bytes.
 */
#include <arch.h>

#include "drivers/serial/config.h"
#include "lib/serial_queue.h"
#include "lib/soc.h"

enum {
    RX_DATA = 0x00,
    TX_DATA = 0x40,
    CONTROL_1 = 0x80,
    CONTROL_2 = 0x84,
    CONTROL_3 = 0x88,
    CONTROL_4 = 0x8c,
    FIFO_CONTROL = 0x90,
    BAUD_NUMERATOR = 0xa4,
    BAUD_DENOMINATOR = 0xa8,
    FIFO_STATUS = 0xb4,
};

#define RX_VALID (1U << 15)
#define RX_NOT_A_BYTE (3U << 11) /* a break, or no stop bit */
#define ENABLE 1U
#define INTERRUPT_RX (1U << 9)
#define INTERRUPT_TX (1U << 13)
#define RUN_8N1_WITHOUT_RTS 0x4027U
#define INPUT_THROUGH_PADS 0x784U             /* the manual demands its bit 2 on this SoC */
#define FIFO_LEVELS (8U << 10 | 5U << 7 | 1U) /* Tx under 8; the clock undivided; Rx from 1 */
#define TX_FULL (1U << 4)
#define TX_EMPTY (1U << 6)
#define FIFO_BYTES 32U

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
    for (uint32_t data; count < room && ((data = read_register(RX_DATA)) & RX_VALID); count++) {
        if (!(data & RX_NOT_A_BYTE)) {
            serial_put(rx, 0, (uint8_t)data);
            serial_publish(rx, 1);
        }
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
    bool must_notify = false;
    /* Each burst ends in a read, so a byte that is consumed has reached the UART. */
    for (uint32_t status = read_register(FIFO_STATUS); !(status & TX_FULL) && length > 0;) {
        uint32_t burst = !(status & TX_EMPTY) ? 1 : length < FIFO_BYTES ? length : FIFO_BYTES;
        for (uint32_t index = 0; index < burst; index++) {
            write_register(TX_DATA, serial_peek(tx, index));
        }
        status = read_register(FIFO_STATUS);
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
    write_register(CONTROL_1, ENABLE | interrupts | transmit());
}

/* With no reset, which would empty the FIFOs under a restart. */
void init(void)
{
    soc_prepare(config->soc);
    write_register(CONTROL_1, ENABLE);
    write_register(CONTROL_3, INPUT_THROUGH_PADS);
    write_register(CONTROL_4, 0);
    write_register(FIFO_CONTROL, FIFO_LEVELS);
    write_register(BAUD_NUMERATOR, 15); /* first: the next write puts both to use */
    write_register(BAUD_DENOMINATOR, (config->clock_hz + config->baud / 2) / config->baud - 1);
    write_register(CONTROL_2, RUN_8N1_WITHOUT_RTS);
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
