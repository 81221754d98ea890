"""machine.Pin, on the i.MX's banks and on the stand-in."""

import pytest

from tests.support.devices import Bench
from tests.support.harness import ROOT, lionpy, write_files
from tests.support.kernels import options_for, prepare_c_app
from tests.support.seeds import seed_for
from tests.support.tiers import rounds

INTRUDER = ROOT / "tests/drivers/apps/pin_intruder"


def intruder(pin):
    return f'[apps.b]\nsource = "{INTRUDER}"\nlanguage = "c"\ngpio = {{ pins = [{pin}] }}\n'


@pytest.fixture(scope="module")
def shared(for_python):
    with Bench("repl", *for_python) as run:
        yield run


@pytest.fixture
def run(shared):
    return shared.fresh("from machine import Pin")


@pytest.fixture
def is_stand_in(driver):
    return driver.device.driver == "stand_in"


def test_outputs_reach_the_pins_and_leave_their_neighbours_alone(run, is_stand_in):
    run.execute("led = Pin('GPIO3_IO16', Pin.OUT, value=1); other = Pin(81, Pin.OUT, value=0)")
    assert lionpy("get", "--pid", run.process.pid, "GPIO3_IO16").stdout == b"1\n"
    for code, levels in {
        "led.off(); other.on()": "01",
        "led.toggle()": "11",
        "other(0)": "10",
        "machine.Signal(led, invert=True).on()": "00",
    }.items():
        run.execute(code)
        assert run.get("80") + run.get("81") == levels == run.value("f'{led.value()}{other()}'")
    name = "Pin(80)" if is_stand_in else "Pin('GPIO3_IO16')"
    assert run.value("Pin(80) is led is Pin(led), repr(led)") == (True, name)
    for code, level in {"Pin('LED', mode=Pin.OUT).high()": "1", "Pin('LED').low()": "0"}.items():
        run.execute(code)
        assert run.get("LED") == level


def test_an_open_drain_only_pulls_low(run):
    run.execute("line = Pin(7, Pin.OPEN_DRAIN, Pin.PULL_UP, value=1)")
    for outside in (0, 1):
        run.set("7", outside)
        assert run.value("line.on(), line(), line.off(), line()") == (None, outside, None, 0)
        run.execute("line.on()")


@pytest.mark.parametrize(
    ("pin", "trigger", "seen"),
    [(5, "Pin.IRQ_RISING", [1, 1]), (52, "Pin.IRQ_FALLING", [2]), (157, "3", [1, 2, 1])],
)
def test_edges_call_the_handler(run, pin, trigger, seen):
    """The other pin's edge comes after each, so it shows that no further call is on its way."""
    run.set(str(pin), 0)
    run.execute(f"""
        seen, marks = [], []
        Pin({pin}, Pin.IN).irq(lambda pin: seen.append(pin.irq().flags()), {trigger})
        Pin(8, Pin.IN).irq(marks.append)
    """)
    for count, level in enumerate((1, 0, 1), 1):
        run.begin(f"while len(marks) < {count}: {'pass' if count == 2 else 'machine.idle()'}")
        run.set(str(pin), level)
        run.set("8", 1 - int(run.get("8")))
        run.finish()
    assert run.value(f"time.sleep_ms(20), seen, Pin({pin}).value()") == (None, seen, 1)


def test_an_edge_wakes_a_task_and_a_reset_forgets_the_handler(run):
    run.set("9", 0)
    run.begin("""
        flag = asyncio.ThreadSafeFlag()
        Pin(9, Pin.IN).irq(lambda _: (print("edge"), flag.set()))
        print("waiting")
        asyncio.run(flag.wait())
    """)
    run.console.expect("waiting\r?\n")
    run.set("9", 1)
    assert run.finish() == "edge\n"
    run.fresh()
    run.set("9", 0)
    assert run.execute("time.sleep_ms(20); print(machine.Pin(9).value())") == "0\n"


def test_short_pulses_reach_an_app_that_was_busy(run, is_stand_in):
    """The i.MX keeps two edges, and the stand-in counts them."""
    run.set("11", 0)
    run.execute("calls = []; Pin(11, Pin.IN).irq(trigger=Pin.IRQ_RISING, handler=calls.append)")
    run.execute("state = machine.disable_irq()")
    for level in [1, 0] * 100:
        run.set("11", level)
    least = 100 if is_stand_in else 2
    run.execute(f"machine.enable_irq(state)\nwhile len(calls) < {least}: machine.idle()")
    assert least <= run.value("time.sleep_ms(20) or len(calls)") <= 100


def test_tasks_await_edges(run):
    run.set("12", 0)
    run.begin("""
        async def main():
            pin = Pin(12, Pin.IN)
            try:
                await asyncio.wait_for_ms(pin.wait_edge(), 1)
            except asyncio.TimeoutError:
                either, fall = pin.wait_edge(), pin.wait_edge(trigger=Pin.IRQ_FALLING)
            print("waiting")
            print("got", await either)
            print(await fall, pin.value())
        asyncio.run(main())
    """)
    run.console.expect("waiting\r?\n")
    run.set("12", 1)
    run.console.expect("got 1\r?\n")
    run.set("12", 0)
    assert run.finish() == "2 0\n"


def test_a_chattering_pin_leaves_the_app_working(run):
    run.execute("calls = []; Pin(10, Pin.IN).irq(calls.append)")
    run.execute("tree = ()\nfor _ in range(21): tree = tree, tree")
    run.begin("print('busy'); hash(tree)")  # The VM's hook does not run in there.
    run.console.expect("busy\r?\n")
    for level in range(1, 201):
        run.set("10", level % 2)
    run.finish()
    run.execute("while len(calls) < 2: machine.idle()")
    assert run.value("Pin(10).irq(None).trigger(), Pin(10).value()") == (0, 0)


def test_a_pulse_is_timed(run):
    """Straight code runs no callback, so the timer's shows that the call has begun to wait."""
    run.set("13", 0)
    run.execute("echo = Pin(13, Pin.IN); time_pulse_us = machine.time_pulse_us")
    assert run.value("time_pulse_us(echo, 1, 100), time_pulse_us(echo, 0, 100)") == (-2, -1)
    run.begin("""
        machine.Timer(mode=machine.Timer.ONE_SHOT, period=1, callback=lambda _: print("timing"))
        start = time.ticks_us()
        length = time_pulse_us(echo, 1, 100_000_000)
        print(0 <= length <= time.ticks_diff(time.ticks_us(), start))
    """)
    run.console.expect("timing\r?\n")
    run.set("13", 1)
    run.set("13", 0)
    assert run.finish() == "True\n"


def test_a_waveform_reads_back_what_it_sends(run):
    run.execute("""
        def echoed(**settings):
            spi, got = machine.SoftSPI(sck=14, mosi=15, miso=15, **settings), bytearray(3)
            spi.write_readinto(b"\\x01\\xa5\\xf0", got)
            return got.hex(), spi.read(1, write=0x3C), Pin(14)()
    """)
    for polarity, phase in ((0, 0), (0, 1), (1, 0), (1, 1)):
        settings = f"polarity={polarity}, phase={phase}, firstbit={phase}"
        assert run.value(f"echoed({settings})") == ("01a5f0", b"\x3c", polarity)
        assert run.get("14") == str(polarity)


def test_a_cancelled_transfer_leaves_the_clock_idle(run):
    """At the slower rate, the driver pauses in the middle of a byte."""
    run.execute("""
        async def clock_after_cancel(baudrate, polarity):
            spi = machine.SoftSPI(baudrate, sck=14, mosi=15, polarity=polarity)
            task = asyncio.create_task(spi.awrite(bytes(100_000)))
            await asyncio.sleep_ms(5)
            task.cancel()
            try:
                await task
            except asyncio.CancelledError:
                return Pin(14)()
    """)
    for baudrate, polarity in ((100_000, 0), (100_000, 1), (100, 0), (100, 1)):
        assert run.value(f"asyncio.run(clock_after_cancel({baudrate}, {polarity}))") == polarity


@pytest.mark.long
def test_a_neighbours_waveforms_and_a_restart_leave_the_pins_working(boot):
    with boot('gpio = { pins = ["LED", 5, 6, 7] }\n' + intruder(22)) as run:
        run.execute("""
            Pin, calls = machine.Pin, []
            Pin("LED", Pin.OUT, value=1)
            Pin(5, Pin.IN).irq(calls.append)
            spi = machine.SoftSPI(sck=6, mosi=7, miso=7)
            system.restart(DRIVER)
        """)
        run.set("5", 1)
        run.execute("while not calls: machine.idle()")
        assert run.value("spi.read(9, 7), failure_of(Pin, 22), restarts()") == (
            b"\7" * 9,
            "EPERM",
            1,
        )
        assert run.get("LED") == "1"
        for call in (
            "machine.SoftSPI, sck=6, mosi=22",
            "machine.SoftI2C, 6, 22",
            "machine.bitstream, 22, 0, (400, 850, 800, 450), b'a'",
            "machine.dht_readinto, 22, bytearray(5)",
            "__import__('_onewire').writebyte, 22, 1",
        ):
            assert run.value(f"failure_of({call})") == "EPERM", call


@pytest.mark.long
def test_a_transfer_that_meets_a_restart_is_right_or_is_reported(boot):
    with boot("gpio = { pins = [6, 7] }") as run:
        run.execute(f"""
            import random
            random.seed({seed_for("restarts")})
            spi, sent, outcomes = machine.SoftSPI(sck=6, mosi=7, miso=7), bytes(range(200)), set()
            for count in range({rounds(5, 30)}):
                system.restart(DRIVER, random.randrange(1, 5000))
                while restarts() == count:
                    got = bytearray(len(sent))
                    failure = failure_of(spi.write_readinto, sent, got)
                    outcomes.add((failure or got == sent, machine.Pin(6)()))
            spi.write_readinto(sent, got)
        """)
        assert set(run.value("list(outcomes)")) <= {(True, 0), ("EIO", 0)}
        assert run.value("got == sent")


def test_an_app_in_c_is_woken_by_pulses_and_reaches_only_its_own_pin(kernel, driver, tmp_path):
    prepare_c_app(kernel[1], driver.board.name, INTRUDER)
    write_files(tmp_path, {"system.toml": intruder(20)})
    with Bench("run", tmp_path, *options_for(kernel, driver.board)) as run:
        for _ in range(2):
            run.console.expect("waiting")
            run.set("20", 1)
            run.set("20", 0)
        run.console.expect("others 0, malformed 0")


def test_refusals(run, is_stand_in):
    for arguments, failure in {
        "'GPIO5_IO24'": None if is_stand_in else "EPERM",  # the console's
        "31, Pin.OUT": None if is_stand_in else "EPERM",  # which the SoC lacks
        "'GPIO1_IO32'": "ValueError",
        "160": "EPERM",
        "'LAMP'": "ValueError",
        "-1": "ValueError",
        "1000": "ValueError",
        "5, 7": "ValueError",
        "5, Pin.IN, 9": "ValueError",
    }.items():
        assert run.value(f"failure_of(Pin, {arguments})") == failure, arguments
    assert run.value("failure_of(Pin(5).irq, print, 4)") == "ValueError"
    assert run.value("failure_of(Pin(5).wait_edge, 0)") == "ValueError"
    assert "write 0 or 1" in lionpy("set", "--pid", run.process.pid, "5=high").stderr
