/* A further port on an i.MX UART. The chip itself obeys CTS, and guards its FIFO with RTS. */
#include "drivers/serial/imx_registers.h"
#include "drivers/uart/port.h"
#include "lib/soc.h"

#define BAUD_MIN 50U
#define RATIO_MAX 65536ULL   /* of the numerator, and of the denominator */
#define RESET_READS_MAX 1000 /* A reset takes four of the chip's clock cycles. */

static uart_reply_t chip_check(const uart_line_t *wanted)
{
    if (wanted->baud < BAUD_MIN || wanted->baud > config->clock_hz / 16) {
        return UART_NO_SUCH_RATE;
    }
    return wanted->bits == 7 || wanted->bits == 8 ? UART_DONE : UART_NO_SUCH_BITS;
}

static void chip_empty_fifos(void)
{
    write_register(CONTROL_2, read_register(CONTROL_2) & ~NO_RESET);
    for (int reads = 0; !(read_register(CONTROL_2) & NO_RESET); reads++) {
        PD_REQUIRE(reads < RESET_READS_MAX);
    }
}

static uint32_t rts_bits(rts_t rts)
{
    return rts == RTS_LOW ? RTS_IS_LOW : rts == RTS_LOW_WHILE_ROOM ? RTS_FOLLOWS_FIFO : 0;
}

static void chip_set_rts(rts_t rts)
{
    uint32_t format = (line->bits == 8 ? EIGHT_BITS : 0) |
                      (line->stop_bits == 2 ? TWO_STOP_BITS : 0) |
                      (line->parity != UART_PARITY_NONE ? WITH_PARITY : 0) |
                      (line->parity == UART_PARITY_ODD ? ODD_PARITY : 0);
    uint32_t flow = rts_bits(rts) | (line->flow & UART_FLOW_CTS ? 0 : IGNORE_CTS);
    write_register(CONTROL_2, NO_RESET | ENABLE_RX | ENABLE_TX | format | flow);
}

static bool chip_await(await_t awaited, bool holds_break)
{
    write_register(CONTROL_1, ENABLE | INTERRUPT_RX | (awaited == AWAIT_ROOM ? INTERRUPT_TX : 0) |
                                  (holds_break ? SEND_BREAK : 0));
    write_register(CONTROL_4, RTS_HIGH_FROM_16 | (awaited == AWAIT_LAST_BIT ? INTERRUPT_SENT : 0) |
                                  (line->invert & UART_INVERT_RX ? INVERT_RX : 0));
    return true;
}

/* The rate is a sixteenth of the clock, times a fraction. The largest terms come nearest. */
static void chip_open(rts_t rts)
{
    uint64_t sample_hz = 16ULL * line->baud, numerator = RATIO_MAX * sample_hz / config->clock_hz;
    uint64_t denominator = (numerator * config->clock_hz + sample_hz / 2) / sample_hz;
    write_register(CONTROL_3, INPUT_THROUGH_PADS | (line->invert & UART_INVERT_TX ? INVERT_TX : 0));
    write_register(FIFO_CONTROL, FIFO_LEVELS);
    write_register(BAUD_NUMERATOR, numerator - 1);
    write_register(BAUD_DENOMINATOR, denominator - 1);
    chip_await(AWAIT_NOTHING, false);
    chip_set_rts(rts);
}

/* The chip stays enabled, so that it holds its outputs at their resting levels. */
static void chip_close(rts_t rts)
{
    write_register(CONTROL_1, ENABLE);
    write_register(CONTROL_4, 0);
    write_register(CONTROL_2, NO_RESET | rts_bits(rts));
}

/* An overrun is taken from STATUS_2. The flag beside a byte says only that the FIFO was full. */
static int chip_take(void)
{
    static uint32_t unchecked_bytes = FIFO_BYTES;
    uint32_t data = read_register(RX_DATA);
    if (!(data & RX_VALID) ? unchecked_bytes > 0 : ++unchecked_bytes >= FIFO_BYTES) {
        unchecked_bytes = 0;
        if (read_register(STATUS_2) & OVERRUN) {
            status->errors.overruns++;
            write_register(STATUS_2, OVERRUN);
        }
    }
    if (!(data & RX_VALID)) {
        return TOOK_NOTHING;
    }
    if (data & RX_BREAK) {
        return TOOK_BREAK;
    }
    status->errors.framing += (data & RX_NO_STOP_BIT) != 0;
    status->errors.parity += (data & RX_BAD_PARITY) != 0;
    return (uint8_t)data;
}

static uint32_t chip_room(void)
{
    return room_by_status(read_register(FIFO_STATUS));
}

static void chip_put(uint8_t byte)
{
    write_register(TX_DATA, byte);
}

static bool chip_has_sent_all(void)
{
    return (read_register(STATUS_2) & ALL_SENT) == ALL_SENT;
}

void init(void)
{
    soc_prepare(config->soc);
    port_start();
}
