/* The Arm PL011 UART. */
#include "drivers/registers.h"
#include "drivers/serial/uart.h"

enum {
    DATA = 0x00,
    FLAGS = 0x18,
    BAUD_INTEGER = 0x24,
    BAUD_FRACTION = 0x28,
    LINE_CONTROL = 0x2c,
    CONTROL = 0x30,
    INTERRUPT_MASK = 0x38,
};

#define FLAG_RX_EMPTY (1U << 4)
#define FLAG_TX_FULL (1U << 5)
#define FLAG_TX_EMPTY (1U << 7)
#define LINE_8N1_WITH_FIFOS 0x70U
#define CONTROL_ENABLE_RX_AND_TX 0x301U
#define INTERRUPT_RX (1U << 4 | 1U << 6) /* the FIFO's level, or its time-out */
#define INTERRUPT_TX (1U << 5)
#define FIFO_BYTES 16U /* the smallest of any revision */

static int take_byte(void)
{
    return read_register(FLAGS) & FLAG_RX_EMPTY ? -1 : (uint8_t)read_register(DATA);
}

static uint32_t fifo_room(void)
{
    uint32_t flags = read_register(FLAGS);
    return flags & FLAG_TX_EMPTY ? FIFO_BYTES : !(flags & FLAG_TX_FULL);
}

static void put_byte(uint8_t byte)
{
    write_register(DATA, byte);
}

/* Filling the FIFO has cleared any earlier interrupt for room. */
static void interrupt_on(bool input, bool room)
{
    write_register(INTERRUPT_MASK, (input ? INTERRUPT_RX : 0) | (room ? INTERRUPT_TX : 0));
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
