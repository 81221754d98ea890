"""The ADS1115 and ADS1015 converters, which have four inputs and are on I2C.

converter = ADS1115(machine.I2C(1))
print(converter.read_uv(3))
"""

import _thread
import asyncio
import errno
import struct
import time

from machine import I2C, disable_irq, enable_irq

_RESULT, _SETTINGS = 0, 1
_IDLE = 0x80  # in the first byte of the settings
_START = 0xC183  # one conversion against ground, at the usual rate, with no comparator
_RANGES_UV = (6_144_000, 4_096_000, 2_048_000, 1_024_000, 512_000, 256_000)
_LOOKS_MAX = 200  # at 1 ms or more each; the slowest conversion takes 125 ms
_TASK_PATIENCE_MS = 100
_MAIN_THREAD = 1


class ADS1115:
    """It has 16 bits, and a reading takes 8 ms. Its range is chosen to include `reference_uv`."""

    _CONVERSION_MS = 8

    def __init__(self, i2c: I2C, address: int = 0x48, reference_uv: int = 3_300_000) -> None:
        if not 0 < reference_uv <= _RANGES_UV[0]:
            raise ValueError(f"reference_uv is {reference_uv}; it must be from 1 to 6144000")
        self._i2c = i2c
        self._address = address
        self._reference_uv = reference_uv
        self._gain = sum(each >= reference_uv for each in _RANGES_UV) - 1
        # The chip has one result for all channels, so readers must not overlap. Threads take
        # turns, and so do tasks. A blocking read cannot wait for a task of its own thread: it goes
        # first, and the task then tries again.
        self._threads, self._tasks = _thread.allocate_lock(), asyncio.Lock()
        self._is_blocked = False
        self._task_turn: list[int] | None = None  # a new list for each, with the task's thread
        self._changes = 0  # counts all that could spoil another reader's conversion

    def _start(self, channel: int) -> bytes:
        if not 0 <= channel < 4:
            raise ValueError(f"the channel is {channel}; it must be from 0 to 3")
        return struct.pack(">H", _START | channel << 12 | self._gain << 9)

    def _uv(self, result: bytes) -> int:
        return int(struct.unpack(">h", result)[0]) * _RANGES_UV[self._gain] >> 15

    def _u16(self, uv: int) -> int:
        return min(max(uv * 65536 // self._reference_uv, 0), 65535)

    def _stuck(self) -> OSError:
        return OSError(errno.ETIMEDOUT, f"the converter at {self._address:#x} stays busy")

    def _wait(self) -> None:
        for _ in range(_LOOKS_MAX):
            if self._i2c.readfrom_mem(self._address, _SETTINGS, 2)[0] & _IDLE:
                return
            time.sleep_ms(1)
        raise self._stuck()

    async def _await(self) -> None:
        for _ in range(_LOOKS_MAX):
            if (await self._i2c.areadfrom_mem(self._address, _SETTINGS, 2))[0] & _IDLE:
                return
            await asyncio.sleep_ms(1)
        raise self._stuck()

    def _give_way_to_task(self) -> None:
        """The wait has a limit, because the task's thread may be waiting for this one."""
        turn = self._task_turn
        if turn and turn[0] != _thread.get_ident():
            for _ in range(_TASK_PATIENCE_MS):
                if self._task_turn is not turn:
                    return
                time.sleep_ms(1)

    def _try(self, start: bytes) -> bytes | None:
        """Return None if a task's command came in between."""
        try:
            self._is_blocked = True
            self._changes += 1
            expected = self._changes + 1
            self._wait()
            self._i2c.writeto_mem(self._address, _SETTINGS, start)
            self._changes += 1
            time.sleep_ms(self._CONVERSION_MS)
            self._wait()
            result = self._i2c.readfrom_mem(self._address, _RESULT, 2)
            return result if self._changes == expected else None
        finally:
            self._is_blocked = False

    async def _atry(self, start: bytes) -> bytes | None:
        """Return None if a blocking read came in between."""
        if self._is_blocked:
            return None
        expected = self._changes + 1
        await self._await()
        await self._i2c.awriteto_mem(self._address, _SETTINGS, start)
        self._changes += 1
        await asyncio.sleep_ms(self._CONVERSION_MS)
        await self._await()
        result = await self._i2c.areadfrom_mem(self._address, _RESULT, 2)
        return result if self._changes == expected else None

    def _read(self, start: bytes) -> int:
        with self._threads:
            self._give_way_to_task()
            while (result := self._try(start)) is None:
                pass
            return self._uv(result)

    def read_uv(self, channel: int) -> int:
        """Return the voltage, in microvolts. In the main thread, callbacks wait meanwhile."""
        start = self._start(channel)
        if _thread.get_ident() != _MAIN_THREAD:
            return self._read(start)
        state = disable_irq()  # A callback would wait for ever for its own thread's lock.
        try:
            return self._read(start)
        finally:
            enable_irq(state)

    async def aread_uv(self, channel: int) -> int:
        start = self._start(channel)
        async with self._tasks:
            try:
                self._task_turn = [_thread.get_ident()]
                while (result := await self._atry(start)) is None:
                    await asyncio.sleep_ms(1)
                return self._uv(result)
            finally:
                self._task_turn = None

    def read_u16(self, channel: int) -> int:
        """Return from 0, for no voltage, to 65535, for the reference."""
        return self._u16(self.read_uv(channel))

    async def aread_u16(self, channel: int) -> int:
        return self._u16(await self.aread_uv(channel))


class ADS1015(ADS1115):
    """It has 12 bits, and the arguments and methods of `ADS1115`. A reading takes 1 ms."""

    _CONVERSION_MS = 1
