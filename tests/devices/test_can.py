"""machine.CAN. The right answers are those of MicroPython 1.28's page on the class."""

import pytest

from tests.support.can import TWO_CARDS, clear_bus
from tests.support.devices import VIRT, Bench
from tests.support.seeds import seeded
from tests.support.tiers import rounds

RTR, EXT = 1, 2
FULL, OVERRUN = 1, 2
SILENCE = "one.init(500_000, CAN.MODE_SILENT)"  # Frames then stay in the queue.


@pytest.fixture(scope="module")
def shared(kernel):
    with Bench("repl", *kernel, *VIRT, "--can", "1=dump", "--can", "2") as run:
        run.console.expect(">>> ")
        yield run


@pytest.fixture
def run(shared):
    shared.fresh(TWO_CARDS)
    clear_bus(shared)
    shared.execute("open_both()")
    return shared


def test_a_frame_is_queued_and_read_without_waiting(run):
    assert run.value("two.recv(), two.recv(timeout_ms=5)") == (None, None)
    assert run.value("one.send(0x123, 'text', CAN.FLAG_UNORDERED)") in range(16)
    run.execute("until(lambda: two.get_counters()[6]); frame = two.recv()")
    assert run.value("plain(frame), type(frame[1]) is memoryview, frame[3]") == (
        (0x123, b"text", 0),
        True,
        0,
    )
    run.messages.find("can1: 123#74657874\n")


def test_a_result_is_filled_in_again_with_no_allocation(run):
    run.set("can1", "001#01,002#0102030405060708,003#R2")
    run.execute("""
        import micropython
        until(lambda: one.get_counters()[6] == 3)
        frame = one.recv()
        def again():
            micropython.heap_lock()
            same = one.recv(frame) is frame
            micropython.heap_unlock()
            return same, plain(frame)
    """)
    assert run.value("again(), again()") == (
        (True, (2, bytes(range(1, 9)), 0)),
        (True, (3, b"\0\0", RTR)),
    )


def test_a_bad_call_raises_and_loses_no_frame(run):
    calls = {
        "CAN, 1": "TypeError",
        "CAN, 3, 500_000": "ValueError",
        "one.init, 0": "ValueError",
        "one.init, 900_000": "ValueError",
        "one.init, 500_000, 5": "ValueError",
        "one.init, 500_000, sample_point=101": "ValueError",
        "one.init, 500_000, tseg1=5": "ValueError",
        "one.send, 0x800, b''": "ValueError",
        "one.send, -1, b''": "ValueError",
        "one.send, 2**70, b'', CAN.FLAG_EXT_ID": "ValueError",
        "one.send, 1, bytes(9)": "OverflowError",
        "one.send, 1, b'', 4": "ValueError",
        "one.send, 1, 5": "TypeError",
        "one.cancel_send, 16": "IndexError",
        "one.cancel_send, -1": "IndexError",
        "one.set_filters, [(1, 0x800, 0)]": "ValueError",
        "one.set_filters, [(1, 1)]": "ValueError",
        "one.set_filters, [(1, 1, 0)] * (CAN.FILTERS_MAX + 1)": "ValueError",
        "one.recv, (0, memoryview(bytearray(8)), 0, 0)": "TypeError",
        "one.recv, [0, bytearray(8), 0, 0]": "TypeError",
        "one.recv, [0, memoryview(bytes(8)), 0, 0]": "ValueError",
        "one.recv, [0, memoryview(bytearray(32))[28:], 0, 0]": "ValueError",
        "one.get_counters, [0]": "ValueError",
        "one.irq, 5": "ValueError",
        "one.irq, print, 64": "ValueError",
    }
    run.set("can1", "001#01")
    run.execute("until(lambda: one.get_counters()[6])")
    assert {call: run.value(f"failure_of({call})") for call in calls} == calls
    assert run.value("heard(one, 1)") == [(1, b"\1", 0)]


def test_timings(run):
    for rate in (10_000, 50_000, 125_000, 250_000, 500_000, 800_000, 1_000_000):
        actual, sjw, tseg1, tseg2, *rest = run.value(f"one.init({rate}) or one.get_timings()")
        assert (actual, sjw, rest) == (rate, 1, [None, None])
        assert (1 + tseg1) / (1 + tseg1 + tseg2) == pytest.approx(0.75, abs=0.051)
    assert run.value("CAN(1, 500_000, sample_point=87, sjw=2).get_timings()[1:4]") == [2, 13, 2]
    assert run.value("repr(CAN(1, bitrate=250_000, tseg1=5, tseg2=2)), CAN(1, 50_000) is one") == (
        "CAN(1, bitrate=250000, mode=CAN.MODE_NORMAL, sjw=1, tseg1=5, tseg2=2)",
        True,
    )


def test_nothing_is_heard_until_there_are_filters(run):
    for opening in ("one.init(500_000)", "one.set_filters(None); one.set_filters([])"):
        run.execute(opening)
        run.set("can1", "001#")
        assert run.value("one.get_counters()[6], one.recv()") == (0, None)


def test_random_filters_pass_what_the_documented_rule_passes(run):
    generator = seeded("filters")

    def draw(flags):
        """From few bits, so that many match."""
        return generator.getrandbits(29) & (0x1000_0403 if flags & EXT else 0x403)

    def passes(identifier, flags, wanted, mask, needed):
        same_kind = flags & EXT == needed & EXT and flags & RTR >= needed & RTR
        return same_kind and identifier & mask == wanted & mask

    passed = 0
    for _ in range(rounds(4, 30)):
        filters = [(draw(flags), draw(flags), flags) for flags in generator.choices(range(4), k=3)]
        frames = [(draw(flags), b"", flags) for flags in generator.choices(range(4), k=20)]
        expected = [f for f in frames if any(passes(f[0], f[2], *each) for each in filters)]
        run.execute(f"""
            two.set_filters({filters} + [(0x7FF, 0x7FF, 0)])
            for frame in {frames} + [(0x7FF, b"", 0)]: one.send(*frame, timeout_ms=None)
        """)
        assert run.value(f"heard(two, {len(expected) + 1})") == [*expected, (0x7FF, b"", 0)]
        passed += len(expected)
    assert passed


def test_the_queue_fills_and_frames_are_cancelled(run):
    run.execute(SILENCE)
    assert run.value("[one.send(1, b'') for _ in range(CAN.TX_QUEUE_LEN + 1)]") == [
        *range(16),
        None,
    ]
    assert run.value("failure_of(one.send, 1, b'', timeout_ms=5)") == "ETIMEDOUT"
    assert run.value("one.cancel_send(3), one.cancel_send(3)") == (True, False)
    assert run.value("failure_of(one.send, 1, b'', timeout_ms=5)") == "ETIMEDOUT"
    assert run.value("one.get_counters()[5], one.restart(), one.get_counters()[5]") == (15, None, 0)


@pytest.mark.parametrize(("mode", "on_wire"), [("LOOPBACK", "005#61"), ("SILENT_LOOPBACK", "")])
def test_loopback(run, mode, on_wire):
    run.execute(f"one.init(500_000, CAN.MODE_{mode}); one.set_filters(None)")
    run.execute("one.send(5, b'a', timeout_ms=None)")
    assert (run.value("plain(one.recv())"), run.get("can1")) == ((5, b"a", 0), on_wire)


def test_a_sleeping_controller_wakes_to_send(run):
    run.execute("one.init(500_000, CAN.MODE_SLEEP); one.send(5, b'')")
    assert run.value("heard(two, 1)") == [(5, b"", 0)]


def test_deinit_drops_frames_and_stops_the_controller(run):
    run.set("can1", "001#")
    assert run.value("one.get_counters()[6], one.state() == CAN.STATE_ACTIVE") == (1, True)
    assert run.value("one.deinit(), one.state() == CAN.STATE_STOPPED") == (None, True)
    assert run.value("failure_of(one.send, 1, b''), failure_of(one.recv)") == ("EINVAL", "EINVAL")
    assert run.value("one.init(500_000), one.recv()") == (None, None)


def test_an_overrun_is_counted_and_reported_and_the_oldest_frames_stay(run):
    run.execute("two.deinit()")
    for start in range(0, 260, 130):  # The driver's own ring then cannot be what overflows.
        run.set("can1", ",".join(f"{number:03X}#" for number in range(start, start + 130)))
        run.execute("one.get_counters()")
    assert run.value("one.get_counters()[6:]") == [256, 4]
    assert run.value("one.recv()[::3], one.recv()[::3]") == ([0, FULL | OVERRUN], [1, 0])
    assert run.value("[each[0] for each in heard(one, 254)]") == list(range(2, 256))
    run.messages.find("frames from can1 were lost")


def test_tasks_wait_side_by_side(run):
    run.execute("""
        async def collect(count):
            return [(await two.arecv())[1][0] for _ in range(count)]

        async def main():
            sends = [one.asend(1, bytes([number])) for number in range(40)]
            return await asyncio.gather(collect(20), collect(20), *sends)

        first, second, *indices = asyncio.run(main())
    """)
    assert run.value("sorted(first + second), set(indices) <= set(range(16))") == (
        list(range(40)),
        True,
    )


def test_a_cancelled_task_takes_no_frame_and_leaves_none(run):
    def timed_out(call):
        return run.value(f"failure_of(asyncio.run, asyncio.wait_for_ms({call}, 10))")

    assert timed_out("two.arecv()") == "TimeoutError"
    run.execute("one.send(1, b'')")
    assert run.value("plain(asyncio.run(two.arecv()))") == (1, b"", 0)
    run.execute(SILENCE)
    assert (timed_out("one.asend(1, b'')"), run.value("one.get_counters()[5]")) == (
        "TimeoutError",
        0,
    )


def test_deinit_ends_the_tasks_that_wait(run):
    run.execute(f"""
        {SILENCE}
        async def stop():
            await asyncio.sleep_ms(10)
            one.deinit()

        async def main():
            calls = [one.arecv()] + [one.asend(1, b"") for _ in range(17)]
            return await asyncio.gather(stop(), *calls, return_exceptions=True)
    """)
    errors = run.value("[errno.errorcode[each.errno] for each in asyncio.run(main())[1:]]")
    assert errors == ["EINVAL"] + ["ECONNABORTED"] * 17


def test_ctrl_c_takes_back_the_frame_that_a_call_waits_for(run):
    run.execute(SILENCE)
    run.begin("""
        try:
            print("waits")
            one.send(1, b"", timeout_ms=None)
        except KeyboardInterrupt:
            pass
    """)
    run.console.expect("waits")
    run.type("\x03")
    run.finish()
    assert run.value("one.get_counters()[5]") == 0


def test_two_threads_wait_for_frames(run):
    run.execute("""
        import _thread
        got = []
        for _ in range(2):
            _thread.start_new_thread(lambda: got.extend(heard(two, 5)), ())
        for number in range(10):
            one.send(number, b"", timeout_ms=None)
        until(lambda: len(got) == 10)
    """)
    assert run.value("sorted(each[0] for each in got)") == list(range(10))


def test_a_subclass_is_polled(run):
    run.execute("""
        import select
        class Own(CAN):
            def __init__(self): super().__init__(1, 500_000)
        own, poller = Own(), select.poll()
        poller.register(own)
    """)
    assert run.value("poller.poll(0) == [(own, select.POLLOUT)]")


def test_poll(run):
    run.execute("import select; poller = select.poll(); poller.register(two, select.POLLIN)")
    assert run.value("poller.poll(0)") == []
    assert run.value("one.send(1, b''), poller.poll(90_000) == [(two, select.POLLIN)]")[1]
    run.execute(f"{SILENCE}; poller = select.poll(); poller.register(one, select.POLLOUT)")
    with_room = run.value("[len(poller.poll(0)) for _ in range(16) if one.send(1, b'') >= 0]")
    assert with_room == [1] * 15 + [0]


@pytest.mark.parametrize("taking", ["if", "while"])
def test_a_handler_takes_one_frame_or_all(run, taking):
    run.execute(f"""
        got, calls_for_nothing = [], []
        def handler(can):
            if not can.irq().flags() & CAN.IRQ_RX:
                calls_for_nothing.append(1)
            {taking} frame := can.recv():
                got.append(frame[0])
        one.irq(handler, CAN.IRQ_RX, hard=True)
    """)
    run.set("can1", ",".join(f"{number:03X}#" for number in range(50)))
    run.execute("until(lambda: len(got) == 50)")
    assert run.value("got, calls_for_nothing, one.irq().flags()") == (list(range(50)), [], 0)


def test_a_handler_hears_the_end_of_each_frame(run):
    run.execute("""
        ends = []
        def handler(can):
            while flags := can.irq().flags():
                index = flags >> CAN.IRQ_TX_IDX_SHIFT & CAN.IRQ_TX_IDX_MASK
                ends.append((index, bool(flags & CAN.IRQ_TX_FAILED)))
        one.irq(handler, CAN.IRQ_TX)
        indices = [one.send(1, b"") for _ in range(10)]
        until(lambda: len(ends) == 10)
    """)
    assert run.value("ends") == [(index, False) for index in run.value("indices")]
    run.execute(f"{SILENCE}; ends.clear(); one.send(1, b''); index = one.send(2, b'')")
    run.execute("one.cancel_send(index); until(lambda: ends); one.restart(); time.sleep_ms(1)")
    assert run.value("ends") == [(1, True)]


def test_a_program_can_note_an_index_before_the_handler_hears_of_it(run):
    run.execute("""
        one.init(500_000, CAN.MODE_SILENT_LOOPBACK)
        noted, early = set(), []
        def handler(can):
            while flags := can.irq().flags():
                index = flags >> CAN.IRQ_TX_IDX_SHIFT & CAN.IRQ_TX_IDX_MASK
                noted.remove(index) if index in noted else early.append(index)
        one.irq(handler, CAN.IRQ_TX)
        for number in range(2000):
            index = one.send(1, b"")
            for _ in range(number % 100):
                pass
            if index is not None:
                noted.add(index)
        until(lambda: early or not noted)
    """)
    assert run.value("early") == []


def test_a_soft_reset_sends_what_is_queued_and_forgets_the_handler(run):
    run.execute("one.irq(print, CAN.IRQ_RX)\nfor number in range(16): one.send(number, b'')")
    run.fresh(TWO_CARDS)
    assert run.get("can1").split() == [f"{number:03X}#" for number in range(16)]
    assert run.value("CAN(1, 500_000).irq().trigger()") == 0
