/* The i.MX UART. */
#include "drivers/registers.h"
#include "drivers/serial/uart.h"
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

static int take_byte(void)
{
    uint32_t data = read_register(RX_DATA);
    /* Anything behind a spoilt byte keeps the interrupt raised. */
    return (data & (RX_VALID | RX_NOT_A_BYTE)) == RX_VALID ? (uint8_t)data : -1;
}

static uint32_t fifo_room(void)
{
    uint32_t status = read_register(FIFO_STATUS);
    return status & TX_EMPTY ? FIFO_BYTES : !(status & TX_FULL);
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
    write_register(BAUD_NUMERATOR, 15); /* first: the next write puts both to use */
    write_register(BAUD_DENOMINATOR, (config->clock_hz + config->baud / 2) / config->baud - 1);
    write_register(CONTROL_2, RUN_8N1_WITHOUT_RTS);
    serve();
    pd_report(PD_REPORT_READY, 0, 0);
}
