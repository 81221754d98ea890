"""Stands in, on the host, for the gateway's two Modbus devices. It listens only on 127.0.0.1.

The pump speaks Modbus TCP. The meter speaks Modbus RTU, through a TCP port that is its cable.
"""

import argparse
import asyncio
import contextlib
import math
import struct
import time
from collections.abc import Awaitable, Callable

UNIT = 1
READ_HOLDING, READ_INPUT, FAILURE = 3, 4, 0x80
ILLEGAL_FUNCTION, ILLEGAL_ADDRESS = 1, 2
RTU_REQUEST_BYTES = 8
TCP_HEADER = struct.Struct(">HHHB")

Device = Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]


def drifting(middle: int, swing: int, period_s: float) -> int:
    return round(middle + swing * math.sin(2 * math.pi * time.time() / period_s))


def answer(request: bytes, function: int, registers: list[int]) -> bytes:
    if len(request) != 5 or request[0] != function:
        return bytes([request[0] | FAILURE, ILLEGAL_FUNCTION])
    first, count = struct.unpack_from(">HH", request, 1)
    if not 0 < count <= len(registers) - first:
        return bytes([function | FAILURE, ILLEGAL_ADDRESS])
    return struct.pack(f">BB{count}H", function, 2 * count, *registers[first : first + count])


def with_crc(frame: bytes) -> bytes:
    crc = 0xFFFF
    for byte in frame:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0xA001 if crc & 1 else 0)
    return frame + crc.to_bytes(2, "little")


async def meter(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """TCP keeps no gaps between frames, so a request is any eight bytes that end in their CRC."""
    request = b""
    while True:
        request = (request + await reader.readexactly(1))[-RTU_REQUEST_BYTES:]
        if len(request) == RTU_REQUEST_BYTES and request == with_crc(bytes([UNIT]) + request[1:-2]):
            volts, amperes = drifting(2300, 25, 17), drifting(420, 180, 41)
            registers = [volts, amperes, volts * amperes // 1000]
            writer.write(with_crc(bytes([UNIT]) + answer(request[1:-2], READ_INPUT, registers)))


async def pump(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    while True:
        transaction, _, length, unit = TCP_HEADER.unpack(await reader.readexactly(TCP_HEADER.size))
        if length < 2:
            return
        registers = [drifting(1450, 60, 23), drifting(310, 25, 23)]
        reply = answer(await reader.readexactly(length - 1), READ_HOLDING, registers)
        writer.write(TCP_HEADER.pack(transaction, 0, len(reply) + 1, unit) + reply)


async def listen(device: Device, port: int) -> asyncio.Server:
    async def converse(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        ends = (EOFError, ConnectionError, asyncio.CancelledError)
        with contextlib.closing(writer), contextlib.suppress(*ends):
            await device(reader, writer)

    server = await asyncio.start_server(converse, "127.0.0.1", port)
    print(f"the {device.__name__} is on port {server.sockets[0].getsockname()[1]}", flush=True)
    return server


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pump-port", type=int, default=5020)
    parser.add_argument("--meter-port", type=int, default=5021)
    options = parser.parse_args()
    try:
        servers = [await listen(pump, options.pump_port), await listen(meter, options.meter_port)]
    except (OSError, OverflowError) as error:
        parser.exit(1, f"cannot listen: {error}\n")
    with contextlib.closing(servers[0]), contextlib.closing(servers[1]):
        await asyncio.Event().wait()


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(main())
