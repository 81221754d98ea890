/* The 16550 UART, with its registers a byte apart. */
#include <arch.h>

#include "drivers/serial/uart.h"

enum {
    DATA = 0,
    INTERRUPT_MASK = 1,
    FIFO_CONTROL = 2,
    LINE_CONTROL = 3,
    MODEM_CONTROL = 4,
    LINE_STATUS = 5,
    /* While LINE_SHOW_DIVISOR is set: */
    DIVISOR_LOW = 0,
    DIVISOR_HIGH = 1,
};

#define INTERRUPT_RX 1U /* the FIFO's level, or its time-out */
#define INTERRUPT_TX 2U
#define FIFOS_WITH_RX_FROM_8 0x81U
#define LINE_8N1 3U
#define LINE_SHOW_DIVISOR 0x80U
#define MODEM_READY_WITH_INTERRUPT 0x0bU
#define STATUS_RX_READY 1U
#define STATUS_TX_EMPTY 0x20U
#define FIFO_BYTES 16U

static uint8_t read_register(uintptr_t offset)
{
    return mmio_read8(config->device.registers + offset);
}

static void write_register(uintptr_t offset, uint8_t value)
{
    mmio_write8(config->device.registers + offset, value);
}

static int take_byte(void)
{
    return read_register(LINE_STATUS) & STATUS_RX_READY ? read_register(DATA) : -1;
}

/* It tells only whether its FIFO is empty. */
static uint32_t fifo_room(void)
{
    return read_register(LINE_STATUS) & STATUS_TX_EMPTY ? FIFO_BYTES : 0;
}

static void put_byte(uint8_t byte)
{
    write_register(DATA, byte);
}

static void interrupt_on(bool input, bool room)
{
    write_register(INTERRUPT_MASK, (input ? INTERRUPT_RX : 0) | (room ? INTERRUPT_TX : 0));
}

/* None of this empties FIFOs that are already on, so it does no harm under a restart. */
void init(void)
{
    uint32_t divisor = (config->clock_hz / 16 + config->baud / 2) / config->baud;
    write_register(LINE_CONTROL, LINE_8N1 | LINE_SHOW_DIVISOR);
    write_register(DIVISOR_LOW, (uint8_t)divisor);
    write_register(DIVISOR_HIGH, (uint8_t)(divisor >> 8));
    write_register(LINE_CONTROL, LINE_8N1);
    write_register(FIFO_CONTROL, FIFOS_WITH_RX_FROM_8);
    write_register(MODEM_CONTROL, MODEM_READY_WITH_INTERRUPT);
    serve();
    pd_report(PD_REPORT_READY, 0, 0);
}
