"""A serial port carries every byte, and a burst whole. tests/devices has the rest of the class."""

import pytest

from tests.support.seeds import seeded
from tests.support.tiers import rounds

ECHO_FRAMES = """
def echo_frames(count):
    for _ in range(count):
        frame = uart.readframe(90_000)
        uart.write(len(frame).to_bytes(2, "big") + frame)
"""


@pytest.fixture(scope="module")
def bench(boot):
    with boot("uart = { port = 1 }") as run, run.uart(1) as far:
        run.execute(ECHO_FRAMES)
        yield run, far


@pytest.fixture
def run(bench):
    bench[0].execute("uart = machine.UART(1, 115200, timeout=90_000)")
    yield bench[0]
    bench[0].execute("uart.deinit()")


@pytest.fixture
def far(bench):
    return bench[1]


def test_every_value_crosses_in_a_stream_that_overfills_the_buffer(run, far):
    data = bytes(range(256)) + seeded("uart").randbytes(256 * rounds(5, 12))
    run.execute("uart.init(flow=uart.RTS | uart.CTS, rxbuf=512)")
    run.begin(f"for _ in range({len(data)} // 64): uart.write(uart.read(64))")
    far.write(data)
    assert far.read(len(data)) == data
    run.finish()


def test_a_burst_that_the_host_wrote_at_once_is_one_frame(run, far):
    generator = seeded("bursts")
    sizes = [1, 7, 8, 9, 16, 17, 32, 33, 256, *generator.choices(range(1, 257), k=rounds(2, 20))]
    run.begin(f"echo_frames({len(sizes)})")
    for size in sizes:
        far.write(burst := generator.randbytes(size))
        assert far.read(2 + size) == size.to_bytes(2, "big") + burst
    run.finish()


def test_a_break_is_counted_and_is_no_byte(run):
    before = run.value("uart.errors()")
    run.set("uart1.line", "break")
    run.set("uart1", "after")
    assert run.value("uart.readframe(), uart.sendbreak()") == (b"after", None)
    assert run.value("uart.errors()") == before | {"breaks": before["breaks"] + 1}


def test_settings_and_queued_bytes_outlast_a_restart(run, far):
    run.execute("uart.init(19200, 7, 1, 2)")
    far.write(b"before")
    run.execute("""
        while not uart.any(): time.sleep_ms(1)
        system.restart(DRIVER, 200)
        uart.write("meanwhile")
        while not restarts(): time.sleep_ms(20)
        uart.write(".")
    """)
    far.write(b" and after")
    # A restart may lose the one byte that the driver is moving.
    allowed = {b"meanwhile"[:lost] + b"meanwhile"[lost + 1 :] + b"." for lost in range(10)}
    assert far.read_until(b".") in allowed
    assert run.value("uart.read(16)") == b"before and after"
    assert run.get("uart1.line") == "19200 7O2"


@pytest.mark.long
def test_an_overrun_is_counted_and_reported(run, far):
    before = run.value("uart.init(rxbuf=32), uart.errors()['overruns']")[1]
    far.write(bytes(range(100)))
    run.execute(f"while uart.errors()['overruns'] < {before} + 68: time.sleep_ms(20)")
    run.messages.find("uart1_driver: overrun: input was lost")
    assert run.value("uart.readframe(), uart.any()") == (bytes(range(32)), 0)
    assert run.get("uart1.errors").startswith(f"overruns={before + 68} framing=0 parity=0")
