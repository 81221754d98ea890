/* The i.MX UART's registers, for the console's driver and for that of the further ports. */
#pragma once

#include "drivers/registers.h"

enum {
    RX_DATA = 0x00,
    TX_DATA = 0x40,
    CONTROL_1 = 0x80,
    CONTROL_2 = 0x84,
    CONTROL_3 = 0x88,
    CONTROL_4 = 0x8c,
    FIFO_CONTROL = 0x90,
    STATUS_2 = 0x98,
    BAUD_NUMERATOR = 0xa4, /* Write it first: a write of the denominator puts both to use. */
    BAUD_DENOMINATOR = 0xa8,
    FIFO_STATUS = 0xb4,
};

/* RX_DATA */
#define RX_BAD_PARITY (1U << 10)
#define RX_BREAK (1U << 11)
#define RX_NO_STOP_BIT (1U << 12)
#define RX_VALID (1U << 15)

/* CONTROL_1 */
#define ENABLE 1U
#define SEND_BREAK (1U << 4)
#define INTERRUPT_RX (1U << 9)
#define INTERRUPT_TX (1U << 13)

/* CONTROL_2. The manual speaks as a modem would: its CTS is an output, which is RTS to us. */
#define NO_RESET 1U
#define ENABLE_RX (1U << 1)
#define ENABLE_TX (1U << 2)
#define EIGHT_BITS (1U << 5)
#define TWO_STOP_BITS (1U << 6)
#define ODD_PARITY (1U << 7)
#define WITH_PARITY (1U << 8)
#define RTS_IS_LOW (1U << 12)
#define RTS_FOLLOWS_FIFO (1U << 13)
#define IGNORE_CTS (1U << 14)

/* CONTROL_3 */
#define INVERT_TX (1U << 1)
#define INPUT_THROUGH_PADS 0x784U /* the manual demands its bit 2 on this SoC */

/* CONTROL_4 */
#define INTERRUPT_SENT (1U << 3)
#define INVERT_RX (1U << 9)
#define RTS_HIGH_FROM_16 (16U << 10)

/* FIFO_CONTROL */
#define FIFO_LEVELS (8U << 10 | 5U << 7 | 1U) /* Tx under 8; the clock undivided; Rx from 1 */

/* STATUS_2 */
#define OVERRUN (1U << 1) /* Writing it clears it. */
#define ALL_SENT (1U << 3 | 1U << 14)

/* FIFO_STATUS */
#define TX_FULL (1U << 4)
#define TX_EMPTY (1U << 6)
#define FIFO_BYTES 32U

static inline uint32_t room_by_status(uint32_t fifo_status)
{
    return fifo_status & TX_EMPTY ? FIFO_BYTES : !(fifo_status & TX_FULL);
}
