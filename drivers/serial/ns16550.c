/* The 16550 UART, with its registers a byte apart. */
#include "drivers/serial/ns16550_registers.h"
#include "drivers/serial/uart.h"

static int take_byte(void)
{
    return read_register(LINE_STATUS) & STATUS_RX_READY ? read_register(DATA) : -1;
}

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
    set_line(config->device.registers, divisor_for(config->clock_hz, config->baud), LINE_BITS(8));
    write_register(FIFO_CONTROL, FIFOS_WITH_RX_FROM_8);
    write_register(MODEM_CONTROL, MODEM_READY_WITH_INTERRUPT | MODEM_RTS_IS_LOW);
    serve();
    pd_report(PD_REPORT_READY, 0, 0);
}
