/* The i.MX UART. */
#include "drivers/serial/imx_registers.h"
#include "drivers/serial/uart.h"
#include "lib/soc.h"

static int take_byte(void)
{
    uint32_t data = read_register(RX_DATA);
    /* Anything behind a spoilt byte keeps the interrupt raised. */
    return (data & (RX_VALID | RX_BREAK | RX_NO_STOP_BIT)) == RX_VALID ? (uint8_t)data : -1;
}

static uint32_t fifo_room(void)
{
    return room_by_status(read_register(FIFO_STATUS));
}

static void put_byte(uint8_t byte)
{
    write_register(TX_DATA, byte);
}

static void interrupt_on(bool input, bool room)
{
    write_register(CONTROL_1, ENABLE | (input ? INTERRUPT_RX : 0) | (room ? INTERRUPT_TX : 0));
}

/* With no reset, which would empty the FIFOs under a restart. */
void init(void)
{
    soc_prepare(config->soc);
    write_register(CONTROL_1, ENABLE);
    write_register(CONTROL_3, INPUT_THROUGH_PADS);
    write_register(CONTROL_4, 0);
    write_register(FIFO_CONTROL, FIFO_LEVELS);
    write_register(BAUD_NUMERATOR, 15);
    write_register(BAUD_DENOMINATOR, (config->clock_hz + config->baud / 2) / config->baud - 1);
    write_register(CONTROL_2, NO_RESET | ENABLE_RX | ENABLE_TX | EIGHT_BITS | IGNORE_CTS);
    serve();
    pd_report(PD_REPORT_READY, 0, 0);
}
