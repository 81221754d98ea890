"""The checks of buses. None sends anything that a chip would take for an order to write."""

import errno

import machine
from verdicts import Failed, NeedsJumper, Order

I2C_ADDRESSES = (0x48, 0x68)  # a thermometer's and a clock's
READ_IDENTITY = b"\x9f\x55\xaa\x0f"  # to a flash chip, with a pattern in place of its padding
UART_PATTERN = b"lionpy \x00\x55\xaa\xff"
CAN_IDENTIFIER, CAN_BITRATE = 0x7FF, 500_000
ANSWER_MS = 3000


def i2c(order: Order) -> str:
    """An address that nobody acknowledges still shows that both lines move."""
    bus, found = machine.I2C(order.number, freq=100_000), []
    for address in I2C_ADDRESSES:
        try:
            bus.readfrom(address, 1)
            found.append(hex(address))
        except OSError as error:
            if error.errno == errno.ETIMEDOUT:
                raise Failed(f"a transfer to {address:#x} timed out; is a line held low?")
            if error.errno != errno.ENODEV:
                raise
    return f"a chip answers at {' and '.join(found)}" if found else "the bus is free"


def spi(order: Order) -> str:
    heard = bytearray(len(READ_IDENTITY))
    machine.SPI(order.number, 1_000_000).write_readinto(READ_IDENTITY, heard)
    if heard == READ_IDENTITY:
        return "what was sent came back"
    if set(heard) in ({0x00}, {0xFF}):
        raise NeedsJumper("connect MOSI to MISO")
    raise Failed(f"sent {READ_IDENTITY.hex()} and heard {heard.hex()}; is a chip on select 0?")


def uart(order: Order) -> str:
    port = machine.UART(order.number, 115_200, timeout=ANSWER_MS, timeout_char=ANSWER_MS)
    port.read(port.any())
    port.write(UART_PATTERN)
    port.flush()
    if not (heard := port.read(len(UART_PATTERN))):
        raise NeedsJumper("connect TX to RX")
    if heard != UART_PATTERN:
        raise Failed(f"sent {UART_PATTERN.hex()} and heard {heard.hex()}")
    return "what was sent came back"


def can(order: Order) -> str:
    bus = machine.CAN(order.number, CAN_BITRATE, mode=machine.CAN.MODE_LOOPBACK)
    try:
        bus.set_filters(None)
        bus.send(CAN_IDENTIFIER, b"lionpy", timeout_ms=ANSWER_MS)
        frame = bus.recv(timeout_ms=ANSWER_MS)
        if not frame or bytes(frame[1]) != b"lionpy":
            raise Failed("the controller did not hear its own frame")
    finally:
        bus.deinit()
    return "the controller heard its own frame"
