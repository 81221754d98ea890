"""1-Wire, DHT, NeoPixel, SoftI2C and SoftSPI, against the stand-in's models."""

import pytest

from lionpy.messages import UserError
from lionpy.testing.board import Board
from tests.support.devices import FAILURE_OF, VIRT, Bench
from tests.support.harness import lionpy, write_files
from tests.support.seeds import seeded

PROBES = ["ds18b20@4", "ds18b20@4:2", "ds18b20@4:3"]
CHIPS = [
    *["ds18b20@4"] * len(PROBES),
    *("ds18b20@3", "dht22@5", "dht11@7", "ws2812@6"),
    *("ds3231@1:0:0x68", "pn532@1:0:0x24", "write-only@1:0:0x3c"),
    *("refuses-data@1:0:0x40", "holds-clock@1:0:0x41"),
    *("w25q16@10:11:12:13", "mcp3008@10:11:12:14", "st7789@10:11:12:15"),
]
IMPORTS = """
import dht, ds18x20, neopixel, onewire
from machine import Pin, SoftI2C, SoftSPI
"""


@pytest.fixture(scope="module")
def shared(kernel):
    with Bench("repl", *kernel, *VIRT, *(f"--pin={chip}" for chip in CHIPS)) as run:
        yield run


@pytest.fixture
def run(shared):
    return shared.fresh(IMPORTS)


def test_an_input_follows_its_pull_until_the_host_drives_it(run):
    """It is not in the drivers' contract, because QEMU's i.MX has no pull resistors."""
    for pull, level in (("Pin.PULL_UP", 1), ("Pin.PULL_DOWN", 0)):
        assert run.value(f"Pin('GP39', Pin.IN, {pull})()") == level == int(run.get("39"))
        for value, expected in ((1 - level, 1 - level), ("none", level)):
            run.set("39", value)
            assert int(run.get("39")) == expected == run.value("Pin(39).value()")


def test_the_crc_is_that_of_maxims_note_27(run):
    assert run.value("onewire.OneWire(Pin(4)).crc8(bytes.fromhex('021cb801000000'))") == 0xA2


def test_a_search_finds_every_probe_and_each_has_its_own_temperature(run):
    run.execute("probes = ds18x20.DS18X20(onewire.OneWire(Pin(4))); roms = probes.scan()")
    assert run.value("[probes.read_temp(rom) for rom in roms]") == [85] * 3  # as at power-on
    sensed = [-55, -10.125, seeded("probe").randrange(-880, 2001) / 16]
    for name, celsius in zip(PROBES, sensed, strict=True):
        run.set(name, celsius)
    run.execute("asyncio.run(probes.aconvert_temp())")
    assert sorted(run.value("[probes.read_temp(rom) for rom in roms]")) == sorted(sensed)
    assert "ff5e" in run.value("[bytes(reversed(probes.read_scratch(r)[:2])).hex() for r in roms]")


def test_a_probes_resolution_and_faults(run):
    run.set("ds18b20@3", 25.4375)
    run.execute("""
        bus = onewire.OneWire(Pin(3))
        probe = ds18x20.DS18X20(bus)
        rom, = probe.scan()
        probe.write_scratch(rom, b"\\0\\0\\x1f")
        probe.convert_temp()
        while not bus.readbit():
            time.sleep_ms(10)
    """)
    assert run.value("probe.read_temp(rom)") == 25
    state = "len(probe.scan()), failure_of(probe.read_temp, rom), bus.reset()"
    for name, fault, mended, expected in (
        ("ds18b20@3", "corrupt", 21, (1, "OneWireError", True)),
        ("ds18b20@3", "absent", 21, (0, "OneWireError", False)),
        ("3", 0, "none", (0, "OneWireError", False)),  # a short to ground
    ):
        run.set(name, fault)
        assert run.value(state) == expected, fault
        run.set(name, mended)
    assert run.value(state) == (1, None, True)


def test_dht_sensors(run):
    run.set("dht22", "-10.1,65.2")
    run.set("dht11", "23,45")
    run.execute("""
        fine, coarse, raw = dht.DHT22(Pin(5)), dht.DHT11(Pin(7)), bytearray(5)
        fine.measure()
        asyncio.run(coarse.ameasure())
        machine.dht_readinto(Pin(5), raw)
    """)
    readings = "[(each.temperature(), each.humidity()) for each in (fine, coarse)]"
    assert run.value(f"raw.hex(), {readings}") == ("028c806573", [(-10.1, 65.2), (23, 45)])
    for fault, failure in {"corrupt": "EIO", "absent": "ETIMEDOUT"}.items():
        run.set("dht22", fault)
        assert run.value("failure_of(fine.measure), fine.temperature()") == (failure, -10.1)
    assert run.value("failure_of(machine.dht_readinto, Pin(5), bytearray(4))") == "ValueError"


def test_a_cancelled_reading_lets_the_line_go(run):
    run.execute("""
        async def levels():
            line = Pin(8, Pin.OPEN_DRAIN, Pin.PULL_UP, value=1)
            task = asyncio.create_task(dht.DHT22(line).ameasure())
            await asyncio.sleep_ms(0)
            during = line()
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
            return during, line()
    """)
    assert run.value("asyncio.run(levels())") == (0, 1)


def test_a_strip_shows_its_colours_and_only_at_the_right_speed(run):
    assert run.get("ws2812") == "none"
    run.execute("""
        strip = neopixel.NeoPixel(Pin(6), 3)
        strip.fill((1, 2, 3))
        strip.write()
        strip[-1] = (255, 128, 0)
        strip.write()
    """)
    assert run.get("ws2812@6") == "#010203 #010203 #ff8000"
    assert run.value("len(strip), strip[2], strip.buf[:3]") == (3, (255, 128, 0), b"\2\1\3")
    run.execute("slow = neopixel.NeoPixel(Pin(6), 1, timing=0); slow.fill((1, 1, 1)); slow.write()")
    assert run.get("ws2812") == "garbled"
    run.execute("strip = neopixel.NeoPixel(Pin(6), 323); strip.fill((9, 8, 7)); strip.write()")
    assert run.get("ws2812").split() == ["#090807"] * 323
    for call in (
        "neopixel.NeoPixel(Pin(6), 324).write",
        "machine.bitstream, Pin(6), 1, (1, 1, 1, 1), b''",
        "machine.bitstream, Pin(6), 0, (1, 1, -1, 1), b''",
        "machine.bitstream, Pin(6), 0, (0, 0, 0, 0), bytes(1024)",
    ):
        assert run.value(f"failure_of({call})") == "ValueError", call


@pytest.fixture
def i2c(run):
    run.set("holds-clock", 0)
    run.execute("i2c = SoftI2C(scl=Pin(1), sda=Pin(0))")
    return run


def test_the_drivers_of_i2c_chips_work_on_two_pins(i2c):
    i2c.set("ds3231", -3.25)
    i2c.set("pn532", "deadbeef")
    assert i2c.value("i2c.scan()") == [0x24, 0x3C, 0x40, 0x41, 0x68]
    i2c.execute("""
        from lions.drivers.pn532 import PN532
        i2c.writeto_mem(0x68, 7, b"alarm")
        i2c.start()
        acknowledged = i2c.write(b"\\xd0\\x08")
        i2c.start()
        i2c.write(b"\\xd1")
        first, second = bytearray(1), bytearray(2)
        i2c.readinto(first, False)
        i2c.readinto(second)
        i2c.stop()
    """)
    assert i2c.value("acknowledged, first + second, i2c.readfrom(0x68, 0)") == (2, b"lar", b"")
    assert i2c.value("i2c.readfrom_mem(0x68, 0x11, 2)") == b"\xfc\xc0"
    assert i2c.value("PN532(i2c).read_uid()") == bytes.fromhex("deadbeef")
    assert i2c.value("i2c.writevto(0x3C, (b'@', bytes(1024)))") == 1025  # a small display's frame


def test_tasks_take_turns_on_the_bus_and_a_cancelled_one_leaves_it_sound(i2c):
    i2c.execute("""
        async def main():
            i2c.writeto_mem(0x68, 7, b"turns")
            cancelled = asyncio.create_task(i2c.awriteto(0x3C, bytes(2000)))
            await asyncio.sleep_ms(2)
            cancelled.cancel()
            reads = [i2c.areadfrom_mem(0x68, 7 + index, 1) for index in range(5)]
            return await asyncio.gather(i2c.awriteto(0x3C, bytes(500)), *reads)
    """)
    assert i2c.value("asyncio.run(main())") == [500, b"t", b"u", b"r", b"n", b"s"]


def test_failures_on_i2c(i2c):
    assert i2c.value("i2c.writeto(0x40, b'ab')") == 0
    for call, failure in {
        "i2c.readfrom, 0x50, 1": "ENODEV",
        "i2c.writeto_mem, 0x40, 1, b'a'": "EIO",
        "SoftI2C(1, 0, freq=1_000_000).readfrom, 0x68, 1": "ENODEV",
        "SoftI2C, 1, 1": "ValueError",
        "SoftI2C, 1, 0, freq=0": "ValueError",
        "SoftI2C, 1, 170": "EPERM",
    }.items():
        assert i2c.value(f"failure_of({call})") == failure, call
    for name, held, freed in (("holds-clock", 65535, 0), ("0", 0, "none"), ("1", 0, "none")):
        i2c.set(name, held)
        assert i2c.value("failure_of(i2c.writeto, 0x41, b'a')") == "ETIMEDOUT", name
        i2c.set(name, freed)
        assert i2c.value("i2c.writeto(0x41, b'a')") == 1
    i2c.set("holds-clock", 5)
    assert i2c.value("SoftI2C(1, 0, timeout=60_000_000).writeto(0x41, b'ab')") == 2


SPI_FRAME = """
spi = SoftSPI(10_000_000, sck=Pin(10), mosi=Pin(11), miso=Pin(12), polarity=MODE, phase=MODE)

def frame(select, data, more=0):
    select = Pin(select, Pin.OUT, value=0)
    got = bytearray(len(data) + more)
    asyncio.run(spi.awrite_readinto(data + bytes(more), got))
    select.on()
    return got
"""


@pytest.mark.parametrize("mode", [0, 1], ids=["mode 0", "mode 3"])
def test_a_flash_and_a_converter_share_three_pins(run, mode):
    data = seeded("page").randbytes(16)
    run.set("mcp3008.2", 1.65)
    run.execute(f"MODE = {mode}{SPI_FRAME}")
    run.execute(f"""
        frame(13, b"\\6")
        frame(13, bytes([2, 0, MODE, 0]) + {data} * 16)
        while frame(13, b"\\5", 1)[1] & 1:
            pass
    """)
    assert run.value("frame(13, b'\\x9f', 3)[1:].hex()") == "ef4015"
    assert run.value(f"frame(13, bytes([3, 0, MODE, 0]), 256)[4:] == {data} * 16")
    assert run.value("int.from_bytes(frame(14, b'\\1\\xa0\\0'), 'big') & 1023") == 512


def test_a_display_on_spi_and_what_the_bus_refuses(run):
    run.execute(f"MODE = 0{SPI_FRAME}")
    run.execute("""
        for command, data in ((0x11, b""), (0x29, b""), (0x3A, b"U"), (0x2C, b"\\xf8\\0" * 481)):
            for is_data, part in enumerate((bytes([command]), data)):
                Pin(20, Pin.OUT, value=is_data)
                frame(15, part)
    """)
    assert (run.get("st7789.0,2"), run.get("st7789.1,2")) == ("#ff0000", "#000000")
    for call in (
        "SoftSPI, mosi=11",
        "spi.init, bits=9",
        "spi.init, baudrate=0",
        "spi.read, -1",
        "spi.write_readinto, b'a', bytearray(2)",
    ):
        assert run.value(f"failure_of({call})") == "ValueError", call


def test_what_the_host_refuses(run):
    for name, value, words in (
        ("ds18b20@4", "126", "from -55 to 125"),
        ("dht22", "20", "CELSIUS,HUMIDITY"),
        ("ws2812", "1", "senses nothing"),
        ("ds18b20", "1", "choose from: .*ds18b20@4:2"),
    ):
        with pytest.raises(UserError, match=words):
            run.set(name, value)


@pytest.mark.long
def test_a_users_test_reaches_the_models_of_a_system_file(kernel, tmp_path):
    system = '[apps.a]\nsource = "."\ngpio = { pins = [2, 6], emulate = ["ws2812@6"] }\n'
    program = IMPORTS + (
        "import asyncio\n"
        "strip, press = neopixel.NeoPixel(Pin(6), 1), Pin(2, Pin.IN, Pin.PULL_UP).wait_edge()\n"
        "print('ready'); asyncio.run(press); strip[0] = 1, 2, 3; strip.write(); print('lit')\n"
        "input()"
    )
    write_files(tmp_path, {"system.toml": system, "main.py": program})
    with Board(tmp_path, *kernel) as board:
        board.expect("ready")
        board.set("2", False)
        board.expect("lit")
        assert (board.shown("ws2812"), board.pin(2)) == ("#010203", 0)


@pytest.mark.long
def test_an_app_that_is_denied_waveforms_keeps_its_pins(kernel, tmp_path):
    system = '[apps.a]\nsource = "."\ngpio = { pins = [4, 5], waveforms = false }\n'
    program = IMPORTS + (
        "print(Pin(4, Pin.OUT, value=1)())\n"
        "for call in (lambda: SoftI2C(4, 5), lambda: SoftSPI(sck=4), onewire.OneWire(4).reset,\n"
        "             neopixel.NeoPixel(4, 1).write, dht.DHT22(5).measure):\n"
        "    try: call()\n"
        "    except OSError as error: print(error)\n"
    )
    write_files(tmp_path, {"system.toml": system, "main.py": program})
    level, *refusals = lionpy("run", tmp_path, *kernel).stdout.decode().splitlines()
    assert (level, ["gpio.waveforms = false" in line for line in refusals]) == ("1", [True] * 5)


def test_an_app_with_no_pins_imports_everything_and_is_told_what_to_add(kernel, tmp_path):
    program = (
        FAILURE_OF
        + IMPORTS
        + (
            "for call in SoftI2C, SoftSPI, machine.bitstream, onewire.OneWire, Pin:\n"
            "    try: call(4)\n"
            "    except OSError as error: print(error)\n"
        )
    )
    write_files(tmp_path, {"system.toml": '[apps.a]\nsource = "."\n', "main.py": program})
    assert lionpy("run", tmp_path, *kernel).stdout.count(b"add gpio = { pins = [") == 5
