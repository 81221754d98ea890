/* A further port on a 16550, which may be a PCI card. The chip has no flow control of its own. */
#include "drivers/serial/ns16550_registers.h"
#include "drivers/uart/port.h"
#include "lib/pci.h"

#define RATE_ERROR_PERCENT_MAX 3

static bool next_is_break, is_held_by_cts, fifo_is_empty;

/* Every read goes through here, since it clears the errors. */
static uint8_t read_status(void)
{
    uint8_t bits = read_register(LINE_STATUS);
    status->errors.overruns += (bits & STATUS_OVERRUN) != 0;
    if (bits & STATUS_BREAK) {
        next_is_break = true;
    } else {
        status->errors.framing += (bits & STATUS_NO_STOP_BIT) != 0;
        status->errors.parity += (bits & STATUS_BAD_PARITY) != 0;
    }
    fifo_is_empty = bits & STATUS_TX_EMPTY;
    return bits;
}

static uart_reply_t chip_check(const uart_line_t *wanted)
{
    uint64_t divisor = divisor_for(config->clock_hz, wanted->baud), have_hz = config->clock_hz;
    uint64_t need_hz = 16 * divisor * wanted->baud;
    uint64_t error_hz = need_hz > have_hz ? need_hz - have_hz : have_hz - need_hz;
    if (divisor > UINT16_MAX || 100 * error_hz > RATE_ERROR_PERCENT_MAX * need_hz) {
        return UART_NO_SUCH_RATE;
    }
    if (wanted->invert & (UART_INVERT_TX | UART_INVERT_RX)) {
        return UART_CANNOT_INVERT;
    }
    return wanted->bits >= 5 && wanted->bits <= 8 ? UART_DONE : UART_NO_SUCH_BITS;
}

static void chip_empty_fifos(void)
{
    write_register(FIFO_CONTROL, FIFOS_WITH_RX_FROM_8 | FIFOS_EMPTY);
    (void)read_register(LINE_STATUS); /* What went wrong while it was closed is nobody's error. */
    next_is_break = false;
}

static void chip_set_rts(rts_t rts)
{
    write_register(MODEM_CONTROL,
                   MODEM_READY_WITH_INTERRUPT | (rts == RTS_HIGH ? 0 : MODEM_RTS_IS_LOW));
}

static uint8_t format(void)
{
    return LINE_BITS(line->bits) | (line->stop_bits == 2 ? LINE_TWO_STOP_BITS : 0) |
           (line->parity != UART_PARITY_NONE ? LINE_WITH_PARITY : 0) |
           (line->parity == UART_PARITY_EVEN ? LINE_EVEN_PARITY : 0);
}

static void chip_open(rts_t rts)
{
    set_line(config->device.registers, divisor_for(config->clock_hz, line->baud), format());
    chip_set_rts(rts);
}

static void chip_close(rts_t rts)
{
    write_register(LINE_CONTROL, LINE_BITS(8));
    write_register(INTERRUPT_MASK, 0);
    chip_set_rts(rts);
}

/*
 * No interrupt marks the last stop bit, and a break whose status has been read raises none either.
 * The driver then looks again by the clock.
 */
static bool chip_await(await_t awaited, bool holds_break)
{
    bool is_shifting = awaited == AWAIT_LAST_BIT && fifo_is_empty;
    uint8_t mask = INTERRUPT_RX | INTERRUPT_ERROR;
    if (awaited == AWAIT_ROOM && is_held_by_cts) {
        mask |= INTERRUPT_MODEM;
    } else if (awaited != AWAIT_NOTHING && !is_shifting) {
        mask |= INTERRUPT_TX;
    }
    write_register(LINE_CONTROL, format() | (holds_break ? LINE_BREAK : 0));
    /* So that the line rises anew: QEMU's PLIC forgets a PCI card whose line has stayed high. */
    write_register(INTERRUPT_MASK, 0);
    write_register(INTERRUPT_MASK, mask);
    return !is_shifting && !next_is_break;
}

static int chip_take(void)
{
    bool is_ready = read_status() & STATUS_RX_READY, is_break = next_is_break;
    next_is_break = false;
    int byte = is_ready ? read_register(DATA) : TOOK_NOTHING;
    return is_break ? TOOK_BREAK : byte;
}

/* What is in the FIFO goes out whatever CTS says, so under flow control it holds just one byte. */
static uint32_t chip_room(void)
{
    bool obeys_cts = line->flow & UART_FLOW_CTS;
    is_held_by_cts = obeys_cts && !(read_register(MODEM_STATUS) & MODEM_CTS_IS_LOW);
    if (is_held_by_cts || !(read_status() & STATUS_TX_EMPTY)) {
        return 0;
    }
    return obeys_cts ? 1 : FIFO_BYTES;
}

static void chip_put(uint8_t byte)
{
    write_register(DATA, byte);
}

static bool chip_has_sent_all(void)
{
    return read_status() & STATUS_ALL_SENT;
}

void init(void)
{
    if (config->pci.bus != 0) {
        pci_prepare(&config->pci);
    }
    port_start();
}
