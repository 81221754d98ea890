"""machine.SPI and the stand-in's chips. The right answers are those of the chips' data sheets."""

import contextlib
import textwrap

import pytest

from lionpy.messages import UserError
from lionpy.system.problems import SystemFileError
from lionpy.testing.board import Board
from tests.support.devices import EVK, VIRT, Bench
from tests.support.harness import PATIENCE_S, ROOT, lionpy, write_files
from tests.support.wired import graph_of

FLASH = r"""
spi = machine.SPI(0, 20_000_000)
cs = machine.Pin(17, machine.Pin.OUT, value=1)

def ask(command, count=0):
    cs(0); spi.write(command); reply = spi.read(count); cs(1)
    return reply

def at(command, address):
    return bytes([command]) + address.to_bytes(3, "big")

def change(command):
    ask(b"\6"); ask(command)
    while ask(b"\5", 1)[0] & 1: pass
"""
DISPLAY = r"""
import struct
spi = machine.SPI(1)
cs, dc = machine.Pin(9, machine.Pin.OUT, value=1), machine.Pin(21, machine.Pin.OUT)

def send(command, data=b""):
    dc(0); cs(0); spi.write(bytes([command])); cs(1)
    dc(1); cs(0); spi.write(data); cs(1)

def draw(left, top, right, bottom, pixels):
    send(0x2a, struct.pack(">HH", left, right)); send(0x2b, struct.pack(">HH", top, bottom))
    send(0x2c, pixels)
"""


@pytest.fixture(scope="module")
def shared(kernel):
    chips = "w25q16@0 loopback@1 st7789@2,dc=21 mcp3208@3,reference=4.096"
    with Bench("repl", *kernel, *VIRT, *(f"--spi={chip}" for chip in chips.split())) as run:
        run.console.expect(">>> ")
        yield run


@pytest.fixture
def loop(shared):
    return shared.fresh("spi = machine.SPI(1, select=1)")


@pytest.fixture
def flash(shared):
    return shared.fresh(FLASH)


@pytest.mark.parametrize("form", ["spi.{}({})", "asyncio.run(spi.a{}({}))"])
def test_every_call(loop, form):
    def call(name, arguments):
        return loop.value(f"{form.format(name, arguments)}, bytes(into)")

    loop.execute("into = bytearray(b'old')")
    assert call("write", "b'abc'") == (None, b"old")
    assert call("read", "2") == (b"\0\0", b"old")
    assert call("read", "0") == (b"", b"old")
    assert call("readinto", "into, write=0x41") == (None, b"AAA")
    assert call("write_readinto", "b'xy', memoryview(into)[1:]") == (None, b"Axy")
    assert call("write_readinto", "into, into") == (None, b"Axy")


def test_settings_are_kept_and_checked(loop):
    loop.execute("spi.init(5000, polarity=1, sck=None); spi.init(phase=1, bits=16)")
    shown = "SPI(1, baudrate=5000, polarity=1, phase=1, bits=16, firstbit=0, select=1)"
    for call, failure in {
        "spi.init, 0": "ValueError",
        "spi.init, 9600, polarity=2": "ValueError",
        "spi.init, bits=9": "ValueError",
        "spi.init, select=4": "EPERM",
        "spi.write, b'odd'": "ValueError",
        "spi.write, 5": "TypeError",
        "spi.read, -2": "ValueError",
        "spi.read, 2**70": "ValueError",
        "spi.readinto, b'fixed!'": "TypeError",
        "spi.write_readinto, b'ab', bytearray(4)": "ValueError",
        "machine.SPI.read, 5, 2": "TypeError",
        "machine.Pin(17).irq, print": "ValueError",
    }.items():
        assert loop.value(f"failure_of({call}), repr(spi)") == (failure, shown), call
    assert "baudrate=5000, polarity=1" in loop.value("repr(machine.SPI())")
    assert "baudrate=1000000, polarity=0" in loop.value("repr(machine.SPI(id=1, phase=1))")


def test_large_transfers_outlast_collections_and_changes_of_their_buffers(loop):
    code = """
        import gc
        async def main():
            data = bytes(range(251)) * 700
            source, whole, shrunk = bytearray(data), bytearray(len(data)), bytearray(len(data))
            spi.aread(70000)  # which nobody waits for
            jobs = spi.awrite_readinto(source, whole), spi.awrite_readinto(data, shrunk)
            source[:] = shrunk[:] = b"x"
            gc.collect()
            await asyncio.gather(*jobs)
            print(whole == data, shrunk)
        asyncio.run(main())
    """
    assert loop.execute(code) == "True bytearray(b'\\x00')\n"


def test_the_pins_choose_the_chip(shared):
    shared.fresh("spi = machine.SPI(1); frame = bytearray(b'\\x9f...')")
    assert shared.value("spi.write_readinto(frame, frame) or frame[1:]") == b"\xef\x40\x15"
    shared.execute("first, second = (machine.Pin(n, machine.Pin.OUT) for n in (17, 13))")
    assert shared.value("first(), spi.read(1, 7)") == (1, b"\xff")
    assert shared.value("second(0), second(), spi.read(1, 7)") == (None, 0, b"\7")
    assert shared.value("first(0), failure_of(spi.read, 1)") == (None, "EBUSY")
    assert shared.value("spi.deinit(), first(), second()") == (None, 1, 1)


def test_the_lowest_bit_can_go_first(flash):
    assert flash.value(r"spi.init(firstbit=spi.LSB) or ask(b'\xf9', 3)") == b"\xf7\x02\xa8"


def test_a_cancelled_transfer_ends_its_frame(flash):
    code = r"""
        async def main():
            cs(0); spi.write(at(3, 0)); spi.init(1000)
            try:
                await asyncio.wait_for_ms(spi.aread(1_000_000), 1)
            except asyncio.TimeoutError:
                print(failure_of(spi.write, b"\xc7"), ask(b"\x9f", 3).hex())
        asyncio.run(main())
    """
    assert flash.execute(code) == "EIO ef4015\n"


def test_a_soft_reset_ends_a_frame_and_its_transfers(flash):
    flash.execute("cs(0); spi.write(at(3, 0)); spi.init(1000); spi.aread(1_000_000)")
    assert flash.fresh(FLASH).value(r"ask(b'\x9f', 3)") == b"\xef\x40\x15"


def test_a_callback_may_use_the_bus_during_a_transfer(flash):
    code = """
        other, heard = machine.SPI(1, select=1), []
        timer = machine.Timer(period=1, callback=lambda _: heard.append(other.read(1, 9)))
        plain = machine.SPI(1, 100_000, select=1)
        while len(heard) < 5:
            assert plain.read(20_000, 3) == bytes([3]) * 20_000
        timer.deinit()
        print(set(heard))
    """
    assert flash.execute(code) == "{b'\\t'}\n"


def test_a_callback_waits_for_a_frame_that_it_would_block(flash):
    code = """
        import micropython
        other, order = machine.SPI(1, select=1), []
        cs(0)
        started = time.ticks_ms()
        micropython.schedule(lambda _: order.append(cs()), None)
        for _ in range(3): spi.write(b"\\5")
        cs(1)
        was_paused = time.ticks_diff(time.ticks_ms(), started) > 900
        while not order: machine.idle()
        print(order == [1] or was_paused)
    """
    assert flash.execute(code) == "True\n"


def test_callbacks_run_while_another_thread_makes_frames(flash):
    code = """
        import _thread, micropython
        other, heard = machine.SPI(1, select=1), []
        finished = _thread.allocate_lock()
        def make_frames():
            for _ in range(200):
                cs(0)
                if not heard:
                    micropython.schedule(heard.append, "ran")
                    heard.append("asked")
                spi.write(b"\\5")
                if "ran" in heard:
                    heard.append("in a frame")
                    break
                cs(1)
            cs(1)
            finished.release()
        finished.acquire()
        _thread.start_new_thread(make_frames, ())
        finished.acquire()
        print(heard[-1])
    """
    assert flash.execute(code) == "in a frame\n"


def test_threads_that_name_their_selects_take_turns_by_frames(flash):
    code = r"""
        import _thread
        spi.init(select=0)
        loop, loop_cs, echoes = machine.SPI(1, select=1), machine.Pin(13, machine.Pin.OUT), []
        def echo():
            for byte in range(10):
                loop_cs(0); echoes.append(loop.read(1, byte) + loop.read(1, byte)); loop_cs(1)
        _thread.start_new_thread(echo, ())
        identities = set()
        while len(echoes) < 10:
            identities.add(ask(b"\x9f", 3).hex())
        print(identities, echoes == [bytes([byte, byte]) for byte in range(10)])
    """
    assert flash.execute(code) == "{'ef4015'} True\n"


@pytest.mark.long
def test_a_pin_that_is_left_low_does_not_stop_callbacks(flash):
    flash.execute("import micropython; other, ran = machine.SPI(1, select=1), []")
    flash.execute("cs(0); micropython.schedule(ran.append, 1)\nwhile not ran: machine.idle()")


def test_the_flash_follows_its_data_sheet(flash):
    code = r"""
        change(at(0x20, 0x1000)); change(at(0x20, 0x2fff))
        ask(at(2, 0x1000) + b"no")
        assert ask(at(3, 0x1000), 2) == b"\xff\xff", "a write needs enabling"
        assert [ask(c) + ask(b"\5", 1) for c in (b"\6", b"\4")] == [b"\2", b"\0"]
        change(at(2, 0x10fe) + b"\x0f\x0fab")
        assert ask(b"\5", 1) == b"\0", "a write disables the next"
        assert ask(at(3, 0x10fe), 4) + ask(at(3, 0x1000), 2) == b"\x0f\x0f\xff\xffab", "pages wrap"
        change(at(2, 0x10fe) + b"\xf3")
        assert ask(at(0x0b, 0x10fe) + b"?", 2) == b"\3\x0f", "bits only clear"
        change(at(2, 0x2000) + b"a" * 256 + b"b")
        change(at(0x20, 0x1abc))
        assert ask(at(3, 0x1000), 4098) == b"\xff" * 4096 + b"ba", "a sector is erased"
        change(at(0xd8, 0xffff))
        assert ask(at(3, 0x2000), 1) == b"\xff", "a block is erased"
        ask(b"\xb9")
        assert ask(b"\x9f", 1) + ask(at(0xab, 0), 1) + ask(b"\x9f", 1) == b"\xff\x14\xef"
        assert ask(at(0x90, 0), 2) == b"\xef\x14"
    """
    flash.execute(code)


def test_littlefs_runs_on_the_flash(flash):
    code = r"""
        import vfs
        class Blocks:
            def readblocks(self, block, buffer, offset=0):
                cs(0); spi.write(at(3, block * 4096 + offset)); spi.readinto(buffer); cs(1)
            def writeblocks(self, block, buffer, offset):
                for start in range(0, len(buffer), 256):
                    change(at(2, block * 4096 + offset + start) + buffer[start : start + 256])
            def ioctl(self, request, block):
                if request == 6: change(at(0x20, block * 4096))
                return {4: 512, 5: 4096, 6: 0}.get(request)
        vfs.VfsLfs2.mkfs(Blocks(), progsize=256)
        with vfs.VfsLfs2(Blocks(), progsize=256).open("log", "wb") as file:
            file.write(b"line" * 1500)
        print(vfs.VfsLfs2(Blocks(), progsize=256).open("log", "rb").read() == b"line" * 1500)
    """
    assert flash.execute(code) == "True\n"


def test_the_converter_answers_wherever_the_start_bit_is(shared):
    shared.set("mcp3208@3.5", 2.748)
    shared.set("mcp3208.4", 3)
    shared.fresh("""
def ask(bits):
    frame = bytearray(bits.to_bytes(5, "big"))
    machine.SPI(1, select=3).write_readinto(frame, frame)
    return int.from_bytes(frame, "big")
""")
    # A start bit, four of command, two idle clocks, twelve of code, and the code backwards.
    assert shared.value("ask(0b11101 << 30) >> 5") == 0xABC << 11 | 0b01111010101
    assert shared.value("ask(0b11101 << 35) >> 21") == 2748
    assert shared.value("ask(0b10100 << 14), ask(0b10101 << 14)") == (3000 - 2748, 0)


def test_the_display_shows_what_is_drawn(shared, tmp_path):
    shared.fresh(DISPLAY)
    shared.execute(r"""
        send(0x01); send(0x11); send(0x3a, b"\x55")
        draw(0, 0, 239, 319, b"\x00\x1f" * (240 * 320))
        draw(10, 20, 11, 21, b"\xf8\x00\x07\xe0\xff\xff\x84\x10")
    """)
    assert shared.get("st7789.10,20") == "#000000"  # It is still off.
    shared.execute("send(0x29)")
    picture = shared.screen(tmp_path / "screen.png")
    assert picture.size == (240, 320)
    drawn = [picture.pixel(x, y) for y in (20, 21) for x in (10, 11)]
    assert drawn == [(255, 0, 0), (0, 255, 0), (255, 255, 255), (132, 130, 132)]
    assert shared.get("st7789@2.239,319") == "#0000ff"
    shared.execute(r"""
        send(0x36, b"\x60"); send(0x3a, b"\x66"); draw(319, 0, 319, 0, b"\xfc\x80\x00")
        cs(0); dc(0); spi.write(b"\x2e"); read = spi.read(4); cs(1)
    """)
    assert (shared.get("screen.319,0"), shared.value("read[1:]")) == ("#ff8200", b"\xfc\x80\0")
    assert shared.get("screen.20,229") == "#ff0000"  # the same glass, turned
    for name, words in (("st7789.0,240", "outside the 320 by 240"), ("st7789", "name a pixel")):
        with pytest.raises(UserError, match=words):
            shared.get(name)


@pytest.mark.long
def test_a_users_test_sets_an_input_and_reads_the_picture(kernel, tmp_path):
    script = f"import machine\n{DISPLAY}" + textwrap.dedent(r"""
        send(0x11); send(0x29)
        while machine.ADC(1).read_u16() < 60000: machine.idle()
        draw(3, 4, 3, 4, b"\xfc\0\xfc")
        input("drawn")
    """)
    main = write_files(tmp_path, {"main.py": script}) / "main.py"
    options = [*kernel, *VIRT, "--adc=mcp3008", "--spi=ili9341@2,dc=21"]
    with contextlib.closing(Board(main, *options, timeout=PATIENCE_S)) as board:
        board.set("mcp3008.1", 3.3)
        board.expect("drawn")
        assert (board.pixel(3, 4), board.pixel(4, 3)) == ((255, 0, 255), (0, 0, 0))


TWO_APPS = f"""
    [apps.a]
    source = "a"
    console = true
    system = "control"
    spi = {{ selects = [0, 2], hold_ms = 600_000, emulate = ["w25q16@0"] }}
    [apps.b]
    source = "{ROOT}/tests/devices/apps/hostile_spi"
    language = "c"
    spi = {{ selects = [1], hold_ms = 20, emulate = ["loopback@1"] }}
"""
WATCHFUL = r"""
change(at(2, 0) + bytes(range(256)))
for _ in range(100):
    cs(0); spi.write(at(3, 0)); parts = spi.read(100) + spi.read(156); cs(1)
    assert parts == bytes(range(256))
print("intact")
"""


@pytest.fixture(scope="module")
def two_apps(kernel, tmp_path_factory):
    files = {"system.toml": TWO_APPS, "a/boot.py": f"import machine\n{FLASH}{WATCHFUL}"}
    with Bench("run", write_files(tmp_path_factory.mktemp("two"), files), *kernel, *VIRT) as run:
        run.console.find("intact")
        run.console.find("holding")
        yield run


def test_a_hostile_app_reaches_only_its_own_chip_and_cannot_keep_the_bus(two_apps):
    for line in ("own 0 echo", "other 1 1", "refused 1 1 1 2", "overheard 0"):
        two_apps.console.find(line)
    two_apps.enter_raw_repl().execute("import machine")
    assert two_apps.value("ask(at(3, 5), 2)") == b"\5\6"


def test_a_frame_outlasts_the_virtualiser_but_not_the_driver(two_apps):
    code = """
        from lions import system
        def restart(name):
            def count(): return [each.restarts for each in system.domains() if each.name == name]
            before = count()
            system.restart(name)
            while count() == before: pass
        cs(0); spi.write(at(3, 7))
        restart("spi1_virt")
        print(spi.read(1))
        restart("spi1_driver")
        for _ in range(2):
            try: spi.read(1)
            except OSError as error: print(error)
        print(ask(at(3, 9), 1))
    """
    cut = "[Errno 5] EIO: select 0 of SPI bus 1 rose in the middle of a transaction\n"
    assert two_apps.enter_raw_repl().execute(code) == f"b'\\x07'\n{cut}{cut}b'\\t'\n"


@pytest.mark.long
def test_an_app_learns_that_it_held_the_bus_too_long(kernel, tmp_path):
    system = '[apps.a]\nsource = "."\nconsole = true\n'
    system += 'spi = { selects = [0, 1], hold_ms = 10, emulate = ["w25q16@0"] }'
    with Bench("run", write_files(tmp_path, {"system.toml": system}), *kernel, *VIRT) as run:
        run.console.expect(">>> ")
        run.fresh(FLASH + "other = machine.SPI(1, select=1)")
        # Until it has sent something, it has nothing to lose.
        assert run.value(r"cs(0), other.read(1), spi.write(b'\x9f'), spi.read(1)")[3] == b"\xef"
        assert run.value("other.read(1), failure_of(spi.read, 1)") == (b"\xff", "ETIMEDOUT")
        assert run.value(r"ask(b'\x9f', 1)") == b"\xef"


A, B = '[apps.a]\nsource = "."\n', '\n[apps.b]\nsource = "."\n'
ON_EVK = 'board = "imx8mp_evk"\n' + A


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (
            A + "spi = { selects = [0] }" + B + "spi = { selects = [1, 0] }",
            6,
            "both claim select 0",
        ),
        (A + "spi = { selects = [0] }" + B + 'adc = { chip = "mcp3008" }', 6, "both claim select"),
        (A + "spi = { selects = [0] }" + B + "gpio = { pins = [17] }", 6, "both need pin 17"),
        (ON_EVK + 'spi = { selects = [0] }\ngpio = { pins = ["GPIO5_IO09"] }', 5, "both need"),
        (A + "spi = { selects = [17] }", 3, "choose from: 0 (pin 17), 1 (pin 13)"),
        (A + "spi = { bus = 2, selects = [0] }", 3, "has no SPI bus 2"),
        (A + 'spi = { selects = [0], emulate = ["w25@0"] }', 3, 'has no model "w25"'),
        (A + 'spi = { selects = [0], emulate = ["st7789@0,dc=17"] }', 3, "data/command pin"),
        (ON_EVK + 'spi = { selects = [0], emulate = ["mcp3008@0"] }', 4, "QEMU has no model"),
        (A + 'adc = { chip = "mcp3008", address = 0x48 }', 3, "is on SPI, so it has no address"),
        (A + 'adc = { chip = "mcp3008", select = 4 }', 3, "has no select 4"),
        (A + 'adc = { chip = "ads1115", bus = 2 }', 3, "has no I2C bus 2"),
        (A + 'adc = { chip = "ads1115", reference = 12 }', 3, "5.5"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_impossible_grants_are_refused(tmp_path, text, line, words):
    with pytest.raises(SystemFileError) as refusal:
        graph_of(write_files(tmp_path, {"main.py": ""}), text)
    assert f"system.toml:{line}:" in str(refusal.value)
    assert words in str(refusal.value)


@pytest.mark.quick_cases(2)
@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--spi", "mcp3008"], "write MODEL@SELECT"),
        (["--adc", "ads1115@0x20"], "from 0x48 to 0x4b"),
        (["--spi", "mcp3008@0,dc=3"], 'does not take "dc=3"'),
        (["--spi", "mcp3008@0", "--spi", "w25q64@0"], "two chips are at select 0"),
        ([*EVK, "--spi", "w25q64@0", "--spi", "w25q64@1"], "no room"),
        (["--adc", "lm35"], "one of: mcp3008"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_impossible_options_are_refused(tmp_path, options, words):
    done = lionpy("repl", *options, cwd=tmp_path)
    assert done.returncode != 0
    assert words in done.stderr
