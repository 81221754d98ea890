"""A CAN controller carries every kind of frame. tests/devices has the rest of the class.

Its peer is the board's second card, on the same emulated bus. The host is a third node, and shows
that the two cards do not merely share a mistake.
"""

import pytest

from tests.support.can import BOTH_BUSES, TWO_CARDS, clear_bus
from tests.support.seeds import seeded
from tests.support.tiers import rounds

RTR, EXT = 1, 2  # MicroPython's flags
KINDS = {
    "000#": (0, b"", 0),
    "7FF#FFFFFFFFFFFFFFFF": (0x7FF, b"\xff" * 8, 0),
    "123#R": (0x123, b"", RTR),
    "555#R8": (0x555, bytes(8), RTR),
    "00000123#01": (0x123, b"\1", EXT),
    "1FFFFFFF#0102030405060708": (0x1FFF_FFFF, bytes(range(1, 9)), EXT),
    "12345678#R1": (0x1234_5678, b"\0", EXT | RTR),
    "2AA#A5": (0x2AA, b"\xa5", 0),
}


@pytest.fixture(scope="module")
def shared(boot):
    with boot(BOTH_BUSES) as run:
        run.execute(TWO_CARDS)
        yield run


@pytest.fixture
def run(shared):
    shared.execute("open_both()")
    yield shared
    shared.execute("one.deinit(); two.deinit()")
    clear_bus(shared)


def test_each_kind_of_frame_reaches_the_other_card_and_the_host(run):
    frames = list(KINDS.values())
    for name, sender, peer in (("can1", "one", "two"), ("can2", "two", "one")):
        run.execute(f"for frame in {frames}: {sender}.send(*frame, timeout_ms=None)")
        assert run.value(f"heard({peer}, {len(frames)}), {sender}.recv()") == (frames, None)
        assert run.get(name).split() == list(KINDS)


def test_a_burst_from_the_host_is_longer_than_a_fifo(run):
    run.set("can1", ",".join(list(KINDS) * 5))
    assert run.value("heard(one, 40), heard(two, 40)") == (list(KINDS.values()) * 5,) * 2
    assert run.value("one.get_counters()") == [0] * 8


def test_both_cards_send_at_once_and_keep_the_order(run):
    count = rounds(40, 200)
    run.execute(f"""
        for number in range({count}):
            for can in (one, two):
                until(lambda: can.send(0x10, bytes([number])) is not None)
    """)
    expected = [(0x10, bytes([number]), 0) for number in range(count)]
    assert run.value(f"heard(one, {count}), heard(two, {count})") == (expected, expected)


def test_a_silent_card_hears_but_does_not_send(run):
    run.execute("one.init(500_000, CAN.MODE_SILENT); one.set_filters(None); one.send(1, b'')")
    run.execute("two.send(2, b'')")
    assert run.value("heard(one, 1), one.get_counters()[5]") == ([(2, b"", 0)], 1)
    assert run.get("can1") == ""


@pytest.mark.parametrize("domain", ["can1_driver", "can1_virt"])
def test_settings_filters_and_frames_outlast_a_restart(run, domain):
    run.execute(f"""
        one.init(125_000)
        one.set_filters([(5, 0x7FF, 0)])
        two.send(5, b"before")
        until(lambda: one.get_counters()[6])
        DRIVER = {domain!r}
        before = restarts()
        system.restart(DRIVER, 200_000)
        one.send(7, b"during")
        two.send(4, b"filtered"); two.send(5, b"during")
        until(lambda: restarts() > before)
    """)
    assert run.value("heard(one, 2)") == [(5, b"before", 0), (5, b"during", 0)]
    assert run.value("heard(two, 1), one.get_timings()[0]") == ([(7, b"during", 0)], 125_000)


@pytest.mark.long
@pytest.mark.parametrize("domain", ["can1_driver", "can1_virt"])
def test_kills_in_traffic_repeat_no_frame_and_lose_none_in_silence(run, domain):
    kills = set(seeded("kills").sample(range(120), 4))
    run.execute(f"""
        failed = []
        for number in range(120):
            if number in {kills}:
                system.restart({domain!r}, 1000)
            two.send(2, bytes([number]), timeout_ms=None)
            if failure_of(one.send, 1, bytes([number]), timeout_ms=None):
                failed.append(number)

        def all_numbers(sender, can):
            sender.send(3, b"", timeout_ms=None)
            numbers = []
            while (frame := can.recv(timeout_ms=90_000))[0] != 3:
                numbers.append(frame[1][0])
            return numbers
    """)
    sent, received = run.value("all_numbers(one, two), all_numbers(two, one)")
    failed, lost = run.value("failed, one.get_counters()[7]")
    assert sent == sorted(set(sent)) and received == sorted(set(received))
    assert {*sent, *failed} == set(range(120)) and 120 - len(received) <= lost
    assert max(len(failed), lost) <= (len(kills) if domain == "can1_driver" else 0)
