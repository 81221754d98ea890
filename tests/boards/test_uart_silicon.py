"""What real UARTs do and QEMU's do not: take time, overflow, garble, and obey RTS and CTS."""

import contextlib
import struct

import pytest

from tests.boards.uart_models import (
    BAD_PARITY,
    BREAK,
    CLOSE,
    CTS,
    INVERT_DIRECTION,
    NO_STOP_BIT,
    RTS,
    SEND_BREAK,
    STATUS,
    Imx,
    Ns16550,
)
from tests.support.modelled import MS
from tests.support.seeds import seeded
from tests.support.tiers import rounds
from tests.support.wired import Memory, graph_of

APP = '[apps.a]\nsource = "."\nconsole = true\n'
NOTICE = 6  # as in lib/pd.h
NO_ERRORS = {"overruns": 0, "framing": 0, "parity": 0, "breaks": 0}


@pytest.fixture(params=[Imx, Ns16550])
def make_port(request, tmp_path, compile_c):
    def make(grant=""):
        text = f'board = "{request.param.BOARD}"\n{APP}uart = {{ {grant} }}'
        port = request.param(Memory(graph_of(tmp_path, text)), "uart1_driver", compile_c)
        running.enter_context(port).start()
        return port

    with contextlib.ExitStack() as running:
        yield make


@pytest.fixture
def port(make_port):
    return make_port()


def test_the_chip_gets_the_rate_and_the_format(port):
    for baud in (300, 9600, 31250, 115200, 921600, 1_500_000):
        assert port.open(baud) == 0
        assert port.format() == (pytest.approx(baud, rel=0.005), 8, "N", 1)
    for bits, parity, stop_bits in ((7, 1, 1), (8, 2, 2)):
        port.open(bits=bits, parity=parity, stop_bits=stop_bits)
        assert port.format()[1:] == (bits, "NEO"[parity], stop_bits)
    if isinstance(port, Imx):
        assert port.open(invert=3) == 0 and port.bit(Imx.UCR3, 1) and port.bit(Imx.UCR4, 9)
    assert port.run(1000 * MS) == 0, "a quiet port must not wake its driver"


@pytest.mark.parametrize(
    ("grant", "line", "invert"),
    [("", "rts", 0), ("", "rts", INVERT_DIRECTION), ("direction_pin = 5", "pin", 0)],
)
def test_rs485_drives_the_bus_from_before_the_first_bit_to_the_last(make_port, grant, line, invert):
    port = make_port(grant)
    assert port.changes["rts"][-1][1] is False, "a port that is not yet open drives the bus"
    port.open(rs485=1, invert=invert)
    for size, restarts in ((1, False), (70, False), (70, True)):
        port.sent, before = [], len(port.changes[line])
        port.app_writes(bytes(range(size)))
        port.run(size * port.character_ns - port.character_ns // 2)
        if restarts:
            port.start()
        assert port.status["is_sending"]
        port.run(10 * MS)
        (driven_ns, driven), (released_ns, _) = port.changes[line][before:]
        assert driven == (not invert) and port.sent_bytes == bytes(range(size))
        assert driven_ns <= port.sent[0][0]
        assert 0 <= released_ns - port.sent[-1][1] < port.character_ns / 2
        assert port.sent[-1][1] - port.sent[0][0] == size * port.character_ns, "it left a gap"


def test_closing_in_the_middle_of_a_burst_releases_the_bus(port):
    port.open(rs485=1)
    port.app_writes(bytes(100))
    port.ask(CLOSE)
    assert not port.rts() and port.run(200 * MS) == 0


def test_a_break_lasts_two_characters_and_comes_between_bytes(port):
    port.open()
    port.app_writes(b"a")
    assert port.ask(SEND_BREAK) != 0
    port.run(2 * MS)
    assert port.ask(SEND_BREAK) == 0
    port.app_writes(b"b")
    port.run(MS)
    port.start()
    port.run(10 * MS)
    (start_ns, _), (end_ns, _) = port.changes["break"][1:]
    assert end_ns - start_ns >= 2 * port.character_ns - 10
    assert port.sent[0][1] <= start_ns and end_ns + port.character_ns / 2 < port.sent[1][0]


def test_errors_are_counted_by_kind(port):
    port.open()
    for data, fault in ((b"a", None), (b"bc", BAD_PARITY), (b"\0", BREAK), (b"d", NO_STOP_BIT)):
        port.peer_sends(data, fault)
    port.run(30 * MS)
    assert port.app_reads() == b"abcd|"
    assert port.status["errors"] == NO_ERRORS | {"parity": 2, "breaks": 1, "framing": 1}


def test_an_overflow_of_the_fifo_is_counted_and_reported(port):
    port.open()
    port.peer_sends(b"x" * port.FIFO_BYTES)
    port.run(50 * MS, is_stopped=True)
    port.run(20 * MS)
    assert port.status["errors"] == NO_ERRORS and NOTICE not in port.reports
    port.peer_sends(b"y" * (port.FIFO_BYTES + 1))
    port.run(50 * MS, is_stopped=True)
    port.start()
    port.run(20 * MS)
    assert port.status["errors"]["overruns"] == 1 and NOTICE in port.reports


def test_a_full_buffer_keeps_the_oldest_and_counts_the_rest(port):
    port.open(input_bytes=32)
    port.peer_sends(bytes(range(50)))
    port.run(80 * MS)
    assert (port.app_reads(), port.status["errors"]["overruns"]) == (bytes(range(32)) + b"|", 18)
    assert port.reports.count(NOTICE) == 1


def test_silence_ends_a_frame_and_a_short_gap_does_not(port):
    """A 16550 keeps the last bytes to itself for four characters."""
    port.open()
    silence = 3.5 if isinstance(port, Imx) else 8
    for part, gap in ((b"one ", 1.5), (b"frame", silence), (b"another", 20)):
        port.peer_sends(part)
        port.to_come.append(round(gap * port.character_ns))
    port.run(60 * MS)
    assert (port.app_reads(), port.status["frames"]) == (b"one frame|another|", 2)
    assert port.run(1000 * MS) == 0


def test_cts_holds_output_back(port):
    port.open(flow=CTS)
    port.app_writes(bytes(range(100)))
    port.run(5 * MS)
    port.cts_is_low, before = False, len(port.sent)
    assert port.run(100 * MS) < 4 and len(port.sent) <= before + 1
    port.cts_is_low = True
    port.run(200 * MS)
    assert port.sent_bytes == bytes(range(100)) and not port.status["is_sending"]


def test_random_traffic_under_flow_control_loses_nothing_across_restarts(port):
    """The indices start just short of where they wrap."""
    generator, start = seeded("traffic"), 2**32 - 100
    for field in ("output_head", "input_tail", "input_stored", "last_frame_end"):
        struct.pack_into("<I", port.memory["uart1.status"], STATUS.offset(field), start)
    port.requests = {"output_tail": start, "input_head": start}
    port.open(115200, flow=RTS | CTS, input_bytes=32)
    port.peer_obeys_rts, written, offered, received = True, b"", b"", b""
    for _ in range(rounds(100, 1500)):
        data = generator.randbytes(generator.randrange(30)).replace(b"|", b"")
        match generator.choices(range(5), (3, 3, 3, 2, 0.5))[0]:
            case 0:
                port.app_writes(data)
                written += data
            case 1:
                port.peer_sends(data)
                offered += data
            case 2:
                received += port.app_reads(generator.randrange(40))
            case 3:
                port.cts_is_low = generator.random() < 0.7
            case 4:
                port.start()
        port.run(generator.randrange(2 * MS))
    port.cts_is_low = True
    while port.run(10 * MS) or port.to_come or port.status["is_throttled"]:
        received += port.app_reads()
    received += port.app_reads()
    assert (port.sent_bytes, received.replace(b"|", b"")) == (written, offered)
    assert port.status["errors"] == NO_ERRORS


def test_a_restart_just_after_a_byte_went_to_the_chip_does_not_send_it_again(port, monkeypatch):
    """A Modbus master would take the spare byte for the start of the next reply."""
    write = port.write

    def stop_after_the_last_byte(*access):
        write(*access)
        if port.output and port.output[-1] == ord("c"):
            raise InterruptedError

    port.open()
    with monkeypatch.context() as patch:
        patch.setattr(port, "write", stop_after_the_last_byte)
        with pytest.raises(InterruptedError):
            port.app_writes(b"abc")
    port.start()
    port.run(10 * MS)
    assert (port.sent_bytes, port.status["is_sending"]) == (b"abc", 0)
