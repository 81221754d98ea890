"""machine.I2C and the chips' drivers: on the i.MX's controller, and on the stand-in host."""

import subprocess
import xml.etree.ElementTree as ET

import pytest

from tests.support.devices import EVK, FAILURE_OF, VIRT, Bench
from tests.support.harness import lionpy, write_files


def boot(kernel, board, chips):
    with Bench("repl", *kernel, *board, *(f"--i2c={chip}" for chip in chips.split())) as run:
        run.console.expect(">>> ")
        yield run


@pytest.fixture(scope="module")
def shared_evk(kernel):
    chips = "tmp105@0x48 ds1338@0x68 at24c-eeprom@0x50 at24c-eeprom@0x54,rom-size=256"
    yield from boot(kernel, EVK, f"{chips} 0x49 tmp105@3:0x4a")


@pytest.fixture(scope="module")
def shared_stand_in(kernel):
    chips = "pn532@0x24 ds3231@0x68 write-only@0x3c refuses-data@0x40 holds-clock@0x41 0x49"
    yield from boot(kernel, VIRT, chips)


@pytest.fixture
def evk(shared_evk):
    return shared_evk.fresh("i2c = machine.I2C(1)")


@pytest.fixture
def stand_in(shared_stand_in):
    shared_stand_in.set("holds-clock", 0)
    shared_stand_in.set("pn532", "none")
    return shared_stand_in.fresh("i2c = machine.I2C(1)")


def test_each_bus_has_its_own_chips(evk):
    assert evk.value("i2c.scan(), asyncio.run(i2c.ascan())") == ([0x48, 0x50, 0x54, 0x68],) * 2
    assert evk.value("machine.I2C(id=3, scl=None, sda=None, freq=100000).scan()") == [0x4A]
    assert evk.value("[failure_of(machine.I2C, n) for n in (-1, 2)]") == ["ValueError", "EPERM"]
    first = "I2C(1, freq=400000, timeout=50000)"
    assert evk.value("repr(machine.I2C()), repr(machine.I2C(0))") == (first, first)


@pytest.mark.parametrize("form", ["i2c.{}({})", "asyncio.run(i2c.a{}({}))"])
def test_every_call(evk, form):
    def call(name, arguments):
        return evk.value(form.format(name, arguments))

    evk.execute("into = bytearray(3); i2c.writeto_mem(0x50, 0x1234, bytes(9), addrsize=16)")
    assert call("writeto", r"0x50, b'\x12\x34ab'") == 4
    assert call("writevto", r"0x50, [b'\x12', b'', bytearray(b'\x36c'), memoryview(b'de')]") == 5
    assert call("writeto_mem", "0x50, 0x1239, b'fg', addrsize=16") is None
    assert call("readfrom_mem", "0x50, 0x1234, 8, addrsize=16") == b"abcdefg\0"
    assert call("readfrom_mem_into", "0x50, 0x1235, into, addrsize=16") is None
    assert evk.value("into") == b"bcd"
    assert call("readfrom", "0x50, 1") == b"e"
    assert call("writeto", r"0x50, b'\x12\x38', False") == 2
    assert call("readfrom_into", "0x50, memoryview(into)[1:]") is None
    assert evk.value("into") == b"bef"
    assert call("writeto_mem", "0x54, 200, b'xyz'") is None
    assert call("readfrom_mem", "0x54, 201, 2") == b"yz"
    assert call("readfrom", "0x54, 0") == b""


def test_transfers_longer_than_a_command(evk):
    code = """
        import random
        random.seed(1)
        for length in (253, 254, 255, 256, 511, 1025):
            data = bytes(random.getrandbits(8) for _ in range(length))
            i2c.writeto_mem(0x50, 0x2000, data, addrsize=16)
            assert i2c.readfrom_mem(0x50, 0x2000, length, addrsize=16) == data, length
    """
    evk.execute(code)


def test_the_largest_transfer(stand_in):
    assert stand_in.value("i2c.writeto_mem(0x3c, 0, bytes(32768), addrsize=32)") is None
    assert stand_in.value("len(d := i2c.readfrom_mem(0x41, 0, 32768)), min(d) == max(d) > 0") == (
        32768,
        True,
    )


def test_faults_leave_the_bus_working(evk):
    evk.set("tmp105@0x48", 25)
    evk.execute("into = bytearray(b'old')")
    for call, failure in {
        "i2c.readfrom_mem_into, 0x49, 0, into": "ENODEV",
        "i2c.writeto, 0x49, b''": "ENODEV",
        "i2c.readfrom, 0x25, 1": "EPERM",
        "i2c.readfrom, 0x4a, 1": "EPERM",
        "asyncio.run, i2c.areadfrom_into(0x49, into)": "ENODEV",
        "i2c.readfrom, 0x48, 32769": "ValueError",
        "i2c.readfrom, 0x48, 2**70": "ValueError",
        "i2c.readfrom, 0x48, -1": "ValueError",
        "i2c.writevto, 0x48, [bytes(20000)] * 2": "ValueError",
        "i2c.writeto, 0x148, b''": "ValueError",
        "i2c.readfrom_mem, 0x48, 0, 1, addrsize=12": "ValueError",
        "i2c.readfrom_into, 0x48, b'fixed'": "TypeError",
    }.items():
        outcome = evk.value(f"failure_of({call}), i2c.readfrom_mem(0x48, 0, 2), into")
        assert outcome == (failure, b"\x19\0", b"old"), call


def test_a_controller_that_finds_the_bus_busy_times_out_and_clears_it(evk):
    evk.execute("i2c.scan()")
    evk.set("i2c1", "busy")
    assert evk.value("failure_of(i2c.readfrom, 0x48, 1), len(i2c.scan())") == ("ETIMEDOUT", 4)


def test_a_scan_finds_a_chip_that_cannot_be_read(stand_in):
    assert stand_in.value("i2c.scan()") == [0x24, 0x3C, 0x40, 0x41, 0x68]
    assert stand_in.value("failure_of(i2c.readfrom, 0x3c, 1)") == "ENODEV"


def test_a_refused_register_is_an_error_and_never_zeros(stand_in):
    stand_in.execute("into = bytearray(b'old')")
    assert stand_in.value("failure_of(i2c.readfrom_mem_into, 0x40, 1, into), into") == (
        "EIO",
        b"old",
    )
    assert stand_in.value("failure_of(i2c.writeto_mem, 0x40, 1, b'x')") == "EIO"
    assert stand_in.value("i2c.writeto(0x40, b'ab'), i2c.writeto(0x3c, b'ab')") == (0, 2)


def test_a_late_reply_is_never_taken_for_the_next_calls(stand_in):
    count = stand_in.value("i2c.readfrom(0x41, 1)[0]")
    stand_in.set("holds-clock", 150)
    assert stand_in.value("failure_of(i2c.readfrom, 0x41, 1)") == "ETIMEDOUT"
    code = """
        patient, into = machine.I2C(1, timeout=1000000), bytearray(1)

        async def give_up():
            task = asyncio.create_task(patient.areadfrom_into(0x41, into))
            await asyncio.sleep_ms(0)
            await asyncio.sleep_ms(0)
            task.cancel()
            await asyncio.sleep_ms(0)

        asyncio.run(give_up())
        print(patient.readfrom(0x41, 1)[0], into[0])
        asyncio.run(give_up())
    """
    assert stand_in.execute(code) == f"{count + 3} 0\n"
    stand_in.fresh()
    assert stand_in.value("machine.I2C(1, timeout=1000000).readfrom(0x41, 1)[0]") == count + 5


def test_tasks_share_the_bus_and_others_run_meanwhile(stand_in):
    stand_in.set("holds-clock", 20)
    code = """
        async def main():
            patient = machine.I2C(1, timeout=1000000)
            reads = asyncio.gather(*(patient.areadfrom(0x41, n) for n in range(1, 6)))
            task, turns = asyncio.create_task(reads), 0
            while not task.done():
                await asyncio.sleep_ms(0)
                turns += 1
            results = await task
            print([len(each) for each in results], len({each[0] for each in results}), turns > 20)
        asyncio.run(main())
    """
    assert stand_in.execute(code) == "[1, 2, 3, 4, 5] 5 True\n"


def test_tmp105(evk):
    evk.execute("from lions.drivers.tmp105 import TMP105; sensor = TMP105(i2c)")
    done = lionpy("set", "--pid", evk.process.pid, "tmp105@0x48=-10.0625", "3:0x4a=30")
    assert done.returncode == 0
    assert evk.value("sensor.temperature(), asyncio.run(sensor.atemperature())") == (-10.0625,) * 2
    assert evk.value("TMP105(machine.I2C(3), 0x4a).temperature()") == 30
    assert evk.value("TMP105(i2c, bits=9).temperature()") == -10.5
    assert evk.value("sensor.set_limits(-3.5, 40), sensor.limits()") == (None, (-3.5, 40))
    for wrong, words in (("0x48=hot", "not a number"), ("tmp105=1", "names no one input")):
        assert words in lionpy("set", "--pid", evk.process.pid, wrong).stderr


def test_at24c(evk):
    code = """
        from lions.drivers.at24c import AT24C
        for memory in (AT24C(i2c, size=32768), AT24C(i2c, 0x54, size=256)):
            data = bytes(range(150))
            memory.write(memory.size - 150, data)
            assert memory.read(memory.size - 150, 150) == data
            assert failure_of(memory.write, memory.size - 1, b"ab") == "ValueError"

        class Spy:
            def writeto_mem(self, address, offset, data, addrsize):
                print(hex(address), offset, len(data))
                self.refusals = 2

            def writeto(self, address, data):
                if self.refusals:
                    self.refusals -= 1
                    raise OSError(errno.ENODEV)

        AT24C(Spy(), size=1024).write(250, bytes(30))
    """
    assert evk.execute(code) == "0x50 250 6\n0x51 256 16\n0x51 272 8\n"


def test_pn532(stand_in):
    stand_in.execute("from lions.drivers.pn532 import PN532; reader = PN532(i2c)")
    assert stand_in.value("reader.firmware_version(), reader.read_uid()") == ((1, 6), None)
    for uid in ("04a1b2c3", "0400ff00ff00ff", "00112233445566778899"):
        stand_in.set("pn532", uid)
        read = stand_in.value("reader.read_uid(), asyncio.run(reader.aread_uid())")
        assert read == (bytes.fromhex(uid),) * 2
    assert stand_in.value("failure_of(reader.call, 0x7e), len(reader.read_uid())") == ("EINVAL", 10)


def test_the_pn532_model_gives_the_known_frames(stand_in):
    """Byte for byte, and as Kitty reads: a look at the length, and a NACK to have it again."""
    code = """
        def ready(length):
            while not (data := i2c.readfrom(0x24, 1 + length))[0]: pass
            return data[1:].hex()
        i2c.writeto(0x24, bytes.fromhex("0000ff02fed4022a00"))
        print(ready(6), ready(5))
        i2c.writeto(0x24, bytes.fromhex("0000ffff0000"))
        print(ready(13))
    """
    assert stand_in.execute(code) == "0000ff00ff00 0000ff06fa\n0000ff06fad50332010607e800\n"


def test_the_pn532_driver_refuses_any_spoilt_frame(stand_in):
    code = """
        from lions.drivers.pn532 import PN532
        PN532(i2c)

        class Noisy:
            place = None
            writeto = i2c.writeto
            def readfrom(self, address, length):
                data = bytearray(i2c.readfrom(address, length))
                if self.place and length > 7: data[self.place] ^= 0x10
                return bytes(data)

        bus = Noisy()
        reader = PN532(bus)
        for bus.place in range(2, 13):
            assert failure_of(reader.firmware_version) == "EIO", bus.place
    """
    stand_in.execute(code)


TWO_APPS = """
    board = "imx8mp_evk"
    [apps.a]
    source = "a"
    console = true
    system = "control"
    i2c = { addresses = [0x50], emulate = ["at24c-eeprom@0x50"] }
    [apps.b]
    source = "b"
    i2c = { addresses = [0x48], emulate = ["tmp105@0x48"] }
    gpio = { pins = [5, 6] }
"""
# Copies pin 5 to pin 6 after each reading, and ends at a wrong one.
NEIGHBOUR = """
i2c, go, progress = machine.I2C(1), machine.Pin(5, machine.Pin.IN), machine.Pin(6, machine.Pin.OUT)
while True:
    time.sleep_ms(10)
    try:
        assert i2c.readfrom_mem(0x48, 0, 2) == b"\\x15\\0"
        progress.value(go.value())
    except OSError as error:
        assert error.errno in (errno.EIO, errno.ETIMEDOUT)
"""


@pytest.fixture(scope="module")
def two_apps(kernel, tmp_path_factory):
    files = {"system.toml": TWO_APPS, "a/boot.py": "", "b/main.py": FAILURE_OF + NEIGHBOUR}
    folder = write_files(tmp_path_factory.mktemp("two"), files)
    assert lionpy("build", folder, "--out", folder / "out", *kernel, *EVK).returncode == 0
    app = ET.parse(folder / "out/lionpy.system").find(".//protection_domain[@name='a']")
    with Bench("run", folder, *kernel, *EVK) as run:
        run.where = {each.get("mr"): each.get("vaddr") for each in app.findall("map")}
        run.console.expect(">>> ")
        yield run.fresh("i2c = machine.I2C(1)")


def assert_neighbour_reads(run):
    level = "0" if run.get("5") == "1" else "1"
    run.set("5", level)
    while run.get("6") != level:
        pass


def test_an_app_reaches_only_its_own_addresses_and_pins(two_apps):
    refusals = "failure_of(i2c.readfrom, 0x48, 1), failure_of(machine.Pin, 5), i2c.scan()"
    assert two_apps.value(refusals) == ("EPERM", "EPERM", [0x50])
    assert_neighbour_reads(two_apps)


def test_an_app_that_never_sends_a_stop_does_not_keep_the_bus(two_apps):
    two_apps.begin("""
        try:
            while True: i2c.writeto(0x50, b"", False)
        except KeyboardInterrupt: pass
    """)
    assert_neighbour_reads(two_apps)
    two_apps.type("\x03")
    two_apps.finish()
    assert_neighbour_reads(two_apps)


def test_the_virtualiser_checks_raw_commands(two_apps):
    two_apps.execute(f"""
        import struct, uctypes
        requests = uctypes.bytearray_at({two_apps.where["a.i2c1.requests"]}, 4096)
        responses = uctypes.bytearray_at({two_apps.where["a.i2c1.responses"]}, 4096)
        data, end = {two_apps.where["a.i2c1.data"]}, {two_apps.where["a.i2c1.data"]} + 36 * 1024

        def send(*entries):
            # With no signal. The virtualiser finds it when it serves the neighbour.
            tail, answered = struct.unpack_from("<I", requests, 4)[0], responses[:4]
            for index, entry in enumerate(entries):
                struct.pack_into("<QBB", requests, 16 + 16 * ((tail + index) % 254), *entry)
            struct.pack_into("<I", requests, 4, tail + len(entries))
            while requests[4:8] != requests[8:12]: time.sleep_ms(1)
            slot = struct.unpack("<I", answered)[0] % 254
            return struct.unpack_from("<i", responses, 20 + 16 * slot)[0]

        def head(count, address=0x50):
            return count | address << 16, 0, 1
    """)
    for entries, error in {
        "head(1), (data, 2, 8)": 0,
        "head(1), (end - 2, 2, 0x0c)": 0,
        "head(1), (end - 1, 2, 8)": 1,
        "head(1), (data - 1, 2, 8)": 1,
        "head(1), (2**64 - 1, 2, 0x0a)": 1,
        "head(1), (data, 0, 0x0c)": 1,
        "head(1), (data, 1, 0x18)": 1,
        "head(2), (data, 1, 0), (data, 1, 0x1a)": 1,
        "head(2), (data, 1, 0), head(1, 0x48)": 1,
        "head(200), *[(data, 255, 2)] * 200": 1,
        "head(0),": 2,
        "head(5), (data, 1, 8)": 2,
        "(data, 1, 8),": 2,
        "head(1, 0x48), (data, 1, 8)": 3,
        "head(1, 0xd0), (data, 1, 8)": 3,
    }.items():
        assert two_apps.value(f"send({entries})") == error, entries
    assert two_apps.value("i2c.scan()") == [0x50]
    assert_neighbour_reads(two_apps)


def test_a_long_transfer_crosses_the_wrap_of_the_queues_indices(two_apps):
    code = f"""
        import struct, uctypes
        i2c.writeto_mem(0x50, 4990, b"0123456789", addrsize=16)
        indices = uctypes.bytearray_at({two_apps.where["a.i2c1.requests"]} + 4, 8)
        uctypes.struct(uctypes.addressof(indices), dict(both=uctypes.UINT64)).both = (
            (2**32 - 3) * (2**32 + 1)
        )
        print(i2c.readfrom_mem(0x50, 0, 5000, addrsize=16)[-10:], struct.unpack("<II", indices))
    """
    assert two_apps.execute(code) == "b'0123456789' (19, 19)\n"


def test_the_bus_outlasts_restarts_of_its_domains(two_apps):
    code = """
        from lions import system
        i2c.writeto_mem(0x50, 0, b"steady" * 5, addrsize=16)
        for name in ("i2c1_driver", "i2c1_virt", "gpio_driver", "soc_driver", "timer_driver"):
            def restarts():
                return next(each.restarts for each in system.domains() if each.name == name)
            before = restarts()
            system.restart(name, after_us=700)
            while restarts() == before:
                try:
                    assert i2c.readfrom_mem(0x50, 0, 30, addrsize=16) == b"steady" * 5
                except OSError as error:
                    assert (error.errno, name) == (errno.EIO, "i2c1_driver")
    """
    two_apps.execute(code)
    assert_neighbour_reads(two_apps)


@pytest.fixture(scope="module")
def timed_bus(compile_c):
    program = compile_c("devices/imx_i2c.c", "-ffunction-sections", "-Wl,--gc-sections")

    def run(held_byte=0, held_ms=0, held_pulses=0, khz=100, address=0x48):
        numbers = map(str, (held_byte, held_ms, held_pulses, khz, address))
        return subprocess.check_output([program, *numbers], text=True).splitlines()

    return run


def good_read(first):
    return f"start 90+ 07+ start 91+ {first:x}+ {first + 1:x}- stop = {first:x} {first + 1:x}"


def test_on_a_timed_bus_each_byte_waits_for_its_interrupt(timed_bus):
    assert timed_bus() == [good_read(0x10), good_read(0x12), "93750 Hz, 10 interrupts"]
    assert timed_bus(khz=400)[2].startswith("375000 Hz")
    assert timed_bus(khz=10)[:2] == timed_bus(held_byte=2, held_ms=40)[:2] == timed_bus()[:2]
    assert timed_bus(address=0x49)[:2] == ["start 92- stop = refused", good_read(0x10)]


@pytest.mark.parametrize("byte", range(1, 6))
def test_on_a_timed_bus_a_held_clock_times_out(timed_bus, byte):
    first, second, _ = timed_bus(held_byte=byte, held_ms=60)
    assert first.endswith("cleared = timeout")
    assert second == good_read(0x10 + max(0, byte - 3))


@pytest.mark.parametrize("pulses", [1, 9])
def test_on_a_timed_bus_a_held_data_line_is_pulsed_free(timed_bus, pulses):
    assert timed_bus(held_pulses=pulses)[:2] == [
        "pulse " * pulses + "cleared = timeout",
        good_read(0x10),
    ]
