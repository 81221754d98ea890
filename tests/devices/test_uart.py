"""machine.UART, by MicroPython's documentation. Port 1 leads to the test, and port 2 to itself."""

import os

import pytest

from tests.support.devices import VIRT, Bench
from tests.support.seeds import seed_for
from tests.support.tiers import rounds

PRELUDE = """
from machine import UART
import select

LONG = 90_000

def until(condition):
    while not condition():
        time.sleep_ms(1)

def loop(data=b"", **settings):
    uart = UART(2, 115200, **settings)
    uart.write(data)
    until(lambda: uart.any() == len(data))
    return uart

def message_of(call, *arguments, **keywords):
    try:
        call(*arguments, **keywords)
    except Exception as error:
        return str(error)
"""


@pytest.fixture(scope="module")
def bench(kernel):
    with Bench("repl", *kernel, *VIRT, "--uart", "1=pty", "--uart", "2=loopback") as run:
        run.console.expect(">>> ")
        yield run


@pytest.fixture
def run(bench):
    return bench.fresh(PRELUDE)


@pytest.fixture
def far(run):
    with run.uart(1) as port:
        yield port


def test_settings(run):
    run.execute("uart = UART(1, 9600, 7, 0, 2, tx=4, rx=machine.Pin(5), timeout=5, txbuf=64)")
    assert run.get("uart1.line") == "9600 7E2"
    run.execute("uart.init(921600, parity=None)")
    assert run.value("UART(1) is UART() is UART(id=1) is uart, repr(uart)") == (
        True,
        "UART(1, baudrate=921600, bits=7, parity=None, stop=2, flow=0, invert=0, rxbuf=4096,"
        " timeout=5, timeout_char=0)",
    )
    refusals = {
        "baudrate=0": "baudrate must be from 1",
        "baudrate=7_000_000": "uart1 cannot run at 7000000 baud",
        "baudrate=2**31 - 1": "uart1 cannot run at",
        "baudrate=2**70": "baudrate must be",
        "bits=9": "uart1 cannot send characters of 9 bits",
        "parity=2": "parity, unless None, must be from 0 to 1",
        "stop=3": "stop must be from 1 to 2",
        "invert=UART.INV_RX": "uart1 cannot invert TX or RX",
        "invert=UART.INV_DIRECTION": "without rs485=True",
        "flow=UART.RTS, rs485=True": "both flow control and RS-485",
        "rxbuf=40000": "rxbuf must be from 0 to 32768",
        "timeout=-1": "timeout must be",
        "idle_us=1": "idle_us must be",
    }
    found = run.value("[" + ", ".join(f"message_of(uart.init, {each})" for each in refusals) + "]")
    assert [
        pair for pair in zip(refusals.values(), found, strict=True) if pair[0] not in pair[1]
    ] == []
    assert run.get("uart1.line") == "921600 7N2"
    assert "ports count from 1" in (message := run.value("message_of(UART, 0)"))
    assert "has uart1, uart2" in message


def test_reads_return_what_there_is_or_none(run):
    run.execute(r"uart = loop(b'one\ntwo\nthree, four'); buffer = bytearray(4)")
    assert run.value("uart.readline(), uart.readline(2), uart.read(0), uart.read(2)") == (
        b"one\n",
        b"tw",
        b"",
        b"o\n",
    )
    assert run.value("uart.readinto(buffer), uart.readinto(buffer, 1), bytes(buffer)") == (
        4,
        1,
        b"ehre",
    )
    assert run.value("uart.any(), uart.read(100)") == (6, b", four")
    nothing = "uart.read(), uart.read(1), uart.readline(), uart.readinto(buffer), uart.readframe()"
    assert run.value(nothing) == (None,) * 5
    assert run.value(
        "uart.write(b''), uart.write('abcdef', 1, 2), uart.flush(), uart.txdone()"
    ) == (
        0,
        2,
        None,
        True,
    )
    assert run.value("uart.readframe(LONG)") == b"bc"


def test_timeout_is_for_the_first_byte_and_timeout_char_for_the_rest(run, far):
    run.begin("uart = UART(1, timeout=10 * LONG, timeout_char=1); print(uart.read(9))")
    far.write(b"abc")
    assert run.finish() == "b'abc'\n"
    run.execute("uart.init(timeout=0, timeout_char=LONG)")
    far.write(b"de")
    run.begin("until(uart.any); print('reading'); print(uart.readline())")
    run.console.expect("reading\r?\n")
    far.write(b"f\n")
    assert run.finish() == "b'def\\n'\n"
    run.execute("uart.init(timeout=30); began = time.ticks_ms()")
    assert run.value("uart.read(), time.ticks_diff(time.ticks_ms(), began) >= 30") == (None, True)


def test_frames_keep_their_ends_while_they_wait(run):
    for text in ("one", r"\x00\xff", "three"):
        run.set("uart1", text)
    run.execute("uart = UART(1); until(lambda: uart.any() == 10)")
    assert run.value("uart.read(1), [uart.readframe() for _ in range(4)]") == (
        b"o",
        [b"ne", b"\0\xff", b"three", None],
    )


def test_poll_and_asyncio(run, far):
    run.begin("""
        uart, poller = UART(1), select.poll()
        poller.register(uart)
        assert poller.poll(0) == [(uart, select.POLLOUT)]

        async def main():
            reader, writer = asyncio.StreamReader(uart), asyncio.StreamWriter(uart, {})
            try:
                await asyncio.wait_for_ms(uart.areadframe(), 1)
            except asyncio.TimeoutError:
                writer.write(b"ready\\n")
                await writer.drain()
            await uart.awrite((await reader.readline()).upper())
            await uart.awrite(await reader.readexactly(3))
            for frame in sorted(await asyncio.gather(uart.areadframe(), uart.areadframe())):
                await uart.awrite(frame)
            await uart.aflush()
            waiter = asyncio.create_task(uart.areadframe())
            await asyncio.sleep(0)
            await writer.wait_closed()
            await waiter

        print(failure_of(asyncio.run, main()), failure_of(uart.read), failure_of(uart.write, "x"))
    """)
    assert far.readline() == b"ready\n"
    far.write(b"line\nabc")
    assert far.read(8) == b"LINE\nabc"
    run.set("uart1", "1st")
    run.set("uart1", "2nd")
    assert far.read(6) == b"1st2nd"
    assert run.finish() == "EBADF EBADF EBADF\n"


def test_handlers(run):
    run.execute("""
        uart, seen = UART(2), []
        uart.irq(lambda port: seen.append(port.read(1)), UART.IRQ_RX)
        uart.write("abc")
        until(lambda: len(seen) == 3)
        uart.irq(lambda port: seen.append(port.irq().flags()), UART.IRQ_TXIDLE, hard=True)
        uart.write("de")
        until(lambda: len(seen) == 4)
        until(lambda: uart.any() == 2)
        uart.readframe(LONG)
        uart.irq(lambda port: seen.append(port.readframe()), UART.IRQ_RXIDLE)
        uart.write("frame")
        until(lambda: len(seen) == 5)
        irq = uart.irq(handler=lambda port: seen.append("break"), trigger=UART.IRQ_BREAK)
    """)
    run.set("uart2.line", "break")
    run.execute("until(lambda: len(seen) == 6)")
    assert run.value("seen") == [b"a", b"b", b"c", run.value("UART.IRQ_TXIDLE"), b"frame", "break"]
    assert run.value("irq.flags() == irq.trigger() == UART.IRQ_BREAK")
    assert (
        run.value("failure_of(uart.irq, print, 16), failure_of(uart.irq, 1)") == ("ValueError",) * 2
    )


def test_a_callback_may_close_the_port_or_shrink_the_buffer_during_a_wait(run):
    run.execute("""
        uart, buffer = loop(b"ab", timeout=LONG), bytearray(5000)

        def shrink(_):
            buffer[3:] = b""
            uart.write("cdef")

        machine.Timer(mode=machine.Timer.ONE_SHOT, period=20, callback=shrink)
        assert (uart.readinto(buffer), buffer, uart.read(3)) == (3, b"abc", b"def")
        machine.Timer(mode=machine.Timer.ONE_SHOT, period=20, callback=lambda _: uart.deinit())
        assert failure_of(uart.readline) == "EBADF"
    """)


def test_it_serves_as_a_stream_and_as_a_base_class(run, far):
    run.execute("""
        import json

        class Modem(UART):
            def __init__(self):
                super().__init__(1, 9600)

        print("to", 1, file=Modem())
        json.dump([1], Modem())
    """)
    assert far.read(8) == b"to 1\n[1]"


def test_a_soft_reset_sends_what_is_queued_and_closes_the_port(run, far):
    run.execute("UART(1).irq(print, UART.IRQ_RX); UART(1).write(bytes(500))")
    run.fresh(PRELUDE)
    assert (far.read(500), run.get("uart1.line")) == (bytes(500), "closed")
    far.write(b"early")
    assert run.execute("print(UART(1).readframe(LONG))") == "b'early'\n"


def test_the_pty_is_raw_and_keeps_bytes_between_its_clients(run):
    path = run.messages.find(r"(?m)^uart1: (/\S+)$")[1]
    run.begin("uart = UART(1)\nfor _ in range(20): uart.write(uart.readframe(LONG))")
    for index in range(20):
        data = b"\r\n\x03\x04\x11\x13\x7f\xff%d" % index
        with open(path, "wb", 0, opener=lambda *_: os.open(path, os.O_RDWR | os.O_NOCTTY)) as first:
            first.write(data)
        with run.uart(1) as second:
            assert second.read(len(data)) == data
    run.finish()


def test_the_repl_can_be_duplicated_on_it(run, far):
    run.execute("import os; os.dupterm(UART(1))")
    run.type("\x02")
    far.read_until(b">>> ")
    far.write("6 * 7; os.dupterm(None) and None\r")
    far.read_until(b"42")
    run.console.expect("42\r?\n>>> ")


@pytest.mark.long
def test_random_reads_and_writes_keep_the_order_round_the_rings(run):
    """One write is larger than the ring, so that it must wait for room."""
    run.execute(f"""
        import random
        random.seed({seed_for("rings") % 2**30})
        uart = UART(2, timeout=LONG, flow=UART.RTS, rxbuf=random.randrange(1000, 9000))
        pattern = bytes(random.getrandbits(8) for _ in range(251)) * 150
        sizes = [random.randrange(300) for _ in range({rounds(5, 20)})] + [33_000]
        for size in sizes:
            assert uart.write(pattern[:size]) == size
            got = b""
            while len(got) < size:
                most = min(random.randrange(1, 3000), size - len(got))
                got += random.choice((uart.read, uart.readline))(most)
            assert got == pattern[:size]
        assert uart.errors()["overruns"] == 0
    """)


@pytest.mark.long
def test_messages_stay_whole_when_threads_fill_the_buffer(run, far):
    run.begin("""
        import _thread
        uart, done = UART(1), []
        uart.write("start")
        def send(message):
            for _ in range(3):
                uart.write(message)
            done.append(message)
        for letter in b"abc":
            _thread.start_new_thread(send, (bytes([letter]) * 7001,))
        until(lambda: len(done) == 3)
    """)
    far.read_until(b"start")  # The pty keeps what earlier tests left unread.
    messages = [bytes(sorted(set(far.read(7001)))) for _ in range(9)]
    run.finish()
    assert sorted(messages) == [b"a"] * 3 + [b"b"] * 3 + [b"c"] * 3


@pytest.mark.long
def test_a_cancelled_write_sends_all_of_its_message_or_none(run, far):
    run.begin("""
        async def main():
            uart.write(b"a" * 32_000)
            task = asyncio.create_task(uart.awrite(b"b" * 16_384))
            for _ in range(5):
                await asyncio.sleep(0)
            task.cancel()
            await asyncio.sleep(0)
            uart.write(".")
        uart = UART(1)
        asyncio.run(main())
    """)
    assert far.read_until(b".").count(b"b") in (0, 16_384)
    run.finish()
