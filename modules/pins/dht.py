"""The DHT11 and DHT22 sensors of temperature and humidity.

sensor = DHT22(machine.Pin(5))
sensor.measure()
print(sensor.temperature(), sensor.humidity())
"""

import errno

from machine import Pin

from lions import _dht


class DHTBase:
    def __init__(self, pin: Pin) -> None:
        self.pin = pin
        self.buf = bytearray(_dht.ANSWER_BYTES)

    def _accept(self, answer: bytearray) -> None:
        if sum(answer[:-1]) % 256 != answer[-1]:
            raise OSError(errno.EIO, "checksum error")
        self.buf[:] = answer

    def measure(self) -> None:
        """Take a reading. A real DHT11 needs a second between readings, and a DHT22 two."""
        answer = bytearray(_dht.ANSWER_BYTES)
        _dht.readinto(self.pin, answer)
        self._accept(answer)

    async def ameasure(self) -> None:
        import asyncio

        answer = bytearray(_dht.ANSWER_BYTES)
        pauses = _dht.read_with_pauses(self.pin, answer)
        try:
            for pause_ms in pauses:
                await asyncio.sleep_ms(pause_ms + 1)  # The millisecond that has begun counts too.
        finally:
            pauses.close()
        self._accept(answer)


class DHT11(DHTBase):
    def humidity(self) -> int:
        """Return the last reading, in per cent."""
        return self.buf[0]

    def temperature(self) -> int:
        """Return the last reading, in degrees Celsius."""
        return self.buf[2]


class DHT22(DHTBase):
    def humidity(self) -> float:
        """Return the last reading, in per cent."""
        return int.from_bytes(self.buf[:2], "big") / 10

    def temperature(self) -> float:
        """Return the last reading, in degrees Celsius."""
        is_negative, tenths = divmod(int.from_bytes(self.buf[2:4], "big"), 0x8000)
        return (-tenths if is_negative else tenths) / 10
