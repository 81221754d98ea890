"""A generator for each device. It opens the device, and yields readings until something fails."""

import struct
import time
from collections.abc import Callable, Iterator

import settings
from ds18x20 import DS18X20
from machine import ADC, CAN, Pin
from onewire import OneWire
from source import Reading
from umodbus.serial import Serial
from umodbus.tcp import TCP

CONVERSION_MS = 750  # of a DS18B20, at 12 bits
TRANSACTION_IDS = 0x10000
STANDARD_ID_MASK = 0x7FF


def _registers(read: Callable[..., tuple[int, ...]], unit: int, count: int) -> tuple[int, ...]:
    """The library believes a reply's length, whatever it has asked for."""
    try:
        values = read(unit, 0, count, signed=False)
    except (struct.error, IndexError):
        raise OSError("the reply was missing or cut short") from None
    if len(values) != count:
        raise OSError(f"asked for {count} registers, and the reply has {len(values)}")
    return values


def meter() -> Iterator[Reading]:
    """Input registers 0 to 2: tenths of a volt, hundredths of an ampere, and watts."""
    line = Serial(settings.METER_PORT, settings.METER_BAUD, pins=(None, None))
    while True:
        volts, amperes, watts = _registers(line.read_input_registers, settings.METER_UNIT, 3)
        yield volts / 10, amperes / 100, watts
        time.sleep_ms(settings.PERIOD_MS)


def pump() -> Iterator[Reading]:
    """Holding registers 0 and 1: revolutions a minute, and hundredths of a bar."""
    client = TCP(settings.PUMP_HOST, settings.PUMP_PORT, settings.PUMP_TIMEOUT_S)
    try:
        while True:
            client.trans_id_ctr %= TRANSACTION_IDS  # The library lets it outgrow its field.
            speed, pressure = _registers(client.read_holding_registers, settings.PUMP_UNIT, 2)
            yield speed, pressure / 100
            time.sleep_ms(settings.PERIOD_MS)
    finally:
        client._sock.close()  # The library has no call for that.


def tank() -> Iterator[Reading]:
    converter = ADC(settings.TANK_CHANNEL)
    while True:
        yield (round(100 * converter.read_uv() / 1e6 / settings.TANK_FULL_VOLTS, 1),)
        time.sleep_ms(settings.PERIOD_MS)


def probe() -> Iterator[Reading]:
    bus = DS18X20(OneWire(Pin(settings.PROBE_PIN)))
    if not (found := bus.scan()):
        raise OSError(f"no probe answers on pin {settings.PROBE_PIN}")
    while True:
        bus.convert_temp()
        time.sleep_ms(max(CONVERSION_MS, settings.PERIOD_MS))
        yield (bus.read_temp(found[0]),)


def battery() -> Iterator[Reading]:
    """It sends a frame unasked: hundredths of a volt, and tenths of an ampere."""
    bus = CAN(settings.BATTERY_BUS, settings.BATTERY_BITRATE)
    bus.set_filters([(settings.BATTERY_FRAME, STANDARD_ID_MASK, 0)])
    while frame := bus.recv(timeout_ms=None):
        identifier, data, flags, _ = frame
        if flags & CAN.FLAG_RTR:  # Another node asks the battery for its frame.
            continue
        if len(data) < 4:
            raise OSError(f"frame {identifier:#x} has {len(data)} bytes, and needs 4")
        volts, amperes = struct.unpack_from("<hh", data)
        yield volts / 100, amperes / 10
