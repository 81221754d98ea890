/* A 16550's registers, a byte apart, for the console's driver and for that of the further ports. */
#pragma once

#include <arch.h>

#define read_register(offset) mmio_read8(config->device.registers + (offset))
#define write_register(offset, value) mmio_write8(config->device.registers + (offset), value)

enum {
    DATA = 0,
    INTERRUPT_MASK = 1,
    FIFO_CONTROL = 2,
    LINE_CONTROL = 3,
    MODEM_CONTROL = 4,
    LINE_STATUS = 5,
    MODEM_STATUS = 6,
    /* While LINE_SHOW_DIVISOR is set: */
    DIVISOR_LOW = 0,
    DIVISOR_HIGH = 1,
};

#define INTERRUPT_RX 1U /* the FIFO's level, or its time-out */
#define INTERRUPT_TX 2U
#define INTERRUPT_ERROR 4U
#define INTERRUPT_MODEM 8U

#define FIFOS_WITH_RX_FROM_8 0x81U
#define FIFOS_EMPTY 0x06U
#define FIFO_BYTES 16U

#define LINE_BITS(count) ((count) - 5U)
#define LINE_TWO_STOP_BITS 0x04U
#define LINE_WITH_PARITY 0x08U
#define LINE_EVEN_PARITY 0x10U
#define LINE_BREAK 0x40U
#define LINE_SHOW_DIVISOR 0x80U

#define MODEM_READY_WITH_INTERRUPT 0x09U
#define MODEM_RTS_IS_LOW 0x02U
#define MODEM_CTS_IS_LOW 0x10U /* of MODEM_STATUS */

/* Reading LINE_STATUS clears the four errors. */
#define STATUS_RX_READY 0x01U
#define STATUS_OVERRUN 0x02U
#define STATUS_BAD_PARITY 0x04U
#define STATUS_NO_STOP_BIT 0x08U
#define STATUS_BREAK 0x10U
#define STATUS_TX_EMPTY 0x20U /* It tells only whether its FIFO is empty, and not how full. */
#define STATUS_ALL_SENT 0x40U

static inline uint32_t divisor_for(uint32_t clock_hz, uint32_t baud)
{
    return (clock_hz / 16 + baud / 2) / baud;
}

static inline void set_line(uintptr_t registers, uint32_t divisor, uint8_t format)
{
    mmio_write8(registers + LINE_CONTROL, format | LINE_SHOW_DIVISOR);
    mmio_write8(registers + DIVISOR_LOW, (uint8_t)divisor);
    mmio_write8(registers + DIVISOR_HIGH, (uint8_t)(divisor >> 8));
    mmio_write8(registers + LINE_CONTROL, format);
}
