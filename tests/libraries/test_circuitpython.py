"""CircuitPython's modules, against emulated chips. What is expected is from its documentation."""

import pytest

from tests.support.devices import VIRT, Bench

CHIPS = ["--i2c=ds3231@0x68", "--i2c=refuses-data@0x40", "--i2c=0x49"]
CHIPS += ["--adc=mcp3008@0", "--spi=loopback@1", "--spi=w25q32@3", "--uart=1=loopback"]
CHIPS += ["--pin=ds18b20@4", "--pin=ws2812@6"]


@pytest.fixture(scope="module")
def shared_bench(kernel):
    with Bench("repl", *kernel, *VIRT, *CHIPS) as run:
        run.console.expect(">>> ")
        yield run


@pytest.fixture
def bench(shared_bench):
    return shared_bench.fresh("import board, busio, digitalio, microcontroller")


def test_board_names_pins_and_keeps_its_buses(bench):
    assert bench.value("repr(board.GP5), board.D5 is board.D5") == ("board.GP5", True)
    assert bench.value(
        "isinstance(board.SCL, microcontroller.Pin), board.I2C() is board.I2C()"
    ) == (
        True,
        True,
    )
    assert bench.value("[hasattr(board, name) for name in ('NEOPIXEL', 'D', 'A0')]") == [0, 0, 1]
    assert bench.value("failure_of(digitalio.DigitalInOut, board.SDA)") == "ValueError"


def test_a_pin_changes_direction(bench):
    bench.execute("from digitalio import *; pin = DigitalInOut(board.D7); pin.pull = Pull.UP")
    assert bench.value("pin.direction == Direction.INPUT, pin.value") == (True, True)
    assert bench.value("failure_of(setattr, pin, 'value', True)") == "AttributeError"
    bench.execute("pin.direction = Direction.OUTPUT")
    assert (bench.get("7"), bench.value("pin.value")) == ("0", False)
    bench.execute("pin.value = 5")
    assert (bench.get("7"), bench.value("pin.value")) == ("1", True)
    wrong = "[failure_of(setattr, pin, name, 3) for name in ('pull', 'direction', 'drive_mode')]"
    assert bench.value(wrong) == ["AttributeError", "ValueError", "ValueError"]
    bench.execute("with pin: pass")
    assert bench.value("pin.direction == Direction.INPUT, pin.pull") == (True, None)


def test_i2c_locks_and_moves_parts_of_buffers(bench):
    bench.set("ds3231", 25.75)
    code = """
        i2c = busio.I2C(board.SCL, board.SDA, frequency=400000)
        locks = [i2c.try_lock(), i2c.try_lock(), i2c.unlock(), i2c.unlock()]
        locks += [i2c.try_lock(), i2c.try_lock()]
        both = bytearray(b"\\xff\\x11\\xff\\xff\\xff")
        i2c.writeto_then_readfrom(0x68, both, both, out_start=1, out_end=2, in_start=2, in_end=4)
        i2c.writeto(0x68, b"\\x00\\x12", start=-1)
        i2c.readfrom_into(0x68, last := bytearray(2), end=1)
    """
    bench.execute(code)
    assert bench.value("locks") == [True, False, None, None, True, False]
    assert bench.value("bytes(both + last)").hex(" ") == "ff 11 19 c0 ff c0 00"
    assert bench.value("i2c.scan(), i2c.probe(0x68), i2c.probe(0x49)") == (
        [0x40, 0x68],
        True,
        False,
    )
    failures = "[failure_of(i2c.writeto, address, b'ab') for address in (0x40, 0x49, 0x50)]"
    assert bench.value(failures) == ["EIO", "ENODEV", "EPERM"]


def test_spi_talks_to_the_chip_whose_pin_is_low(bench):
    """The flash chip's identity is from its data sheet."""
    code = """
        flash, echo = digitalio.DigitalInOut(board.D5), digitalio.DigitalInOut(board.D13)
        flash.switch_to_output(value=True)
        echo.direction = digitalio.Direction.OUTPUT
        spi, found = board.SPI(), bytearray(8)
        assert spi.try_lock() and not spi.try_lock()
        spi.configure(baudrate=2_000_000)
        spi.write_readinto(b"abcd", found, out_start=2, in_end=2)
        spi.readinto(found, start=2, end=4, write_value=ord("!"))
        echo.value, flash.value = True, False
        spi.write(b"\\x00\\x9f\\x00", start=1, end=2)
        spi.readinto(found, start=4, end=7)
        flash.value = True
    """
    bench.execute(code)
    assert bench.value("bytes(found), spi.frequency") == (b"cd!!\xef\x40\x16\0", 2_000_000)


def test_a_uart_waits_for_its_timeout(bench):
    code = """
        uart = busio.UART(board.TX, board.RX, baudrate=115200, timeout=60)
        uart.write(b"line\\nrest")
        line = uart.readline()
        while uart.in_waiting < 4: time.sleep_ms(1)
        uart.reset_input_buffer()
        uart.timeout, uart.baudrate = 0.01, 9600
    """
    bench.execute(code)
    found = bench.value("line, uart.read(1), uart.timeout, uart.baudrate")
    assert found == (b"line\n", None, 0.01, 9600)


def test_an_analogue_input_scales_to_its_reference(bench):
    bench.set("mcp3008@0.2", 1.1)
    bench.execute(
        "import analogio; inputs = [analogio.AnalogIn(p) for p in (board.A2, board.GP28)]"
    )
    volts = bench.value("[each.value * each.reference_voltage / 65535 for each in inputs]")
    assert volts == pytest.approx([1.1, 1.1], abs=0.01)


def test_a_pwm_output_follows_its_attributes(bench):
    code = """
        import pwmio
        output = pwmio.PWMOut(board.GP15, frequency=50, duty_cycle=0x8000)
        output.frequency *= 2
        output.duty_cycle //= 2
    """
    bench.execute(code)
    assert bench.value("output.frequency, machine.PWM(15).duty_u16()") == (100, 0x4000)


def test_one_wire_and_neopixels_are_driven_bit_by_bit(bench):
    """Read ROM is command 0x33, and a DS18B20's family code is 0x28."""
    code = """
        import onewireio
        from neopixel_write import neopixel_write
        wire = onewireio.OneWire(board.D4)
        absent = wire.reset(), onewireio.OneWire(board.D8).reset()
        for bit in range(8):
            wire.write_bit(0x33 >> bit & 1)
        family = sum(wire.read_bit() << bit for bit in range(8))
        strip = digitalio.DigitalInOut(board.D6)
        strip.switch_to_output()
        neopixel_write(strip, b"\\x22\\x11\\x33")
    """
    bench.execute(code)
    assert bench.value("absent, family") == ((False, True), 0x28)
    assert "112233" in bench.get("ws2812")
