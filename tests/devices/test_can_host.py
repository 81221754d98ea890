"""Granting CAN identifiers, sharing a bus between apps, and the host's place on the bus."""

import contextlib
import socket
import struct
import sys

import pytest

from lionpy.messages import UserError
from lionpy.testing.board import Board, BoardError
from tests.support.can import TWO_CARDS
from tests.support.devices import FAILURE_OF, VIRT, Bench
from tests.support.harness import PATIENCE_S, ROOT, lionpy, write_files
from tests.support.wired import graph_of


def system_of(*grants):
    """Its apps are a, b and so on."""
    apps = zip("abc", grants, strict=False)
    return "".join(
        f'[apps.{name}]\nsource = "."\nconsole = true\ncan = {grant}\n' for name, grant in apps
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (system_of("{}"), "grants no CAN identifier"),
        (system_of("{ bus = 3, send = [1] }"), "has no CAN bus 3.*choose from: 1, 2"),
        ('board = "maaxboard"\n' + system_of("{ send = [1] }"), "has no CAN bus; its devices"),
        (system_of("[{ send = [1] }, { receive = [1] }]"), "bus 1 is granted twice"),
        (system_of('{ send = ["800"] }'), "too large.*8 digits"),
        (system_of('{ send = ["20000000"] }'), "too large"),
        (system_of("{ send = [0x2000_0000] }"), "names no CAN identifiers"),
        (system_of("{ send = [true] }"), "names no CAN identifiers"),
        (system_of('{ receive = ["1234"] }'), "names no CAN identifiers.*8 digits"),
        (system_of('{ receive = ["200-100"] }'), "empty range"),
        (system_of('{ receive = ["100-00000200"] }'), "half standard and half extended"),
        (system_of(f"{{ send = {list(range(129))} }}"), "128"),
        (system_of("{ send = [1], bitrate = 900_000 }"), "cannot make 900000 bits a second"),
        (system_of("{ send = [1], bitrate = 4960 }"), "cannot make 4960 bits a second"),
        (
            system_of("{ send = [1], bitrate = 125_000 }", "{ send = [2], bitrate = 250_000 }"),
            'app "a" gives CAN bus 1 the rate 125000',
        ),
        (system_of(*["{ configure = true }"] * 2), "the rate and mode of CAN bus 1"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_bad_grant_is_refused(tmp_path, text, message):
    with pytest.raises(UserError, match=f"(?s){message}"):
        graph_of(tmp_path, text)


def test_only_a_bus_in_use_has_domains_and_an_app_writes_only_its_requests(tmp_path):
    graph = graph_of(tmp_path, system_of("{ bus = 2, send = [1] }", "{ bus = 2, send = [2] }"))
    assert {each.name for each in graph.domains if each.name.startswith(("can", "pci"))} == {
        "can2_driver",
        "can2_virt",
        "pci_driver",
    }
    writes = {each.region.name: each.writable for each in graph.named("a").mappings}
    assert {name: writes[name] for name in writes if "can2" in name} == {
        "a.can2.requests": True,
        "a.can2.news": False,
        "a.can2.grant": False,
    }


@pytest.mark.quick_cases(1)
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("2", "no app is granted that bus"),
        ("3", "has no CAN bus 3"),
        ("1=pty", "write 1, 1=dump or 1=socketcan:INTERFACE"),
        ("1 1=dump", "bus 1 is named twice"),
    ],
)
def test_a_bad_option_is_refused(tmp_path, options, message):
    write_files(tmp_path, {"system.toml": system_of("{ send = [1] }"), "main.py": ""})
    done = lionpy("run", tmp_path, *(f"--can={each}" for each in options.split()))
    assert done.returncode != 0 and message in done.stderr


ASKER = """
    from machine import CAN
    print(failure_of(CAN, 2, 250_000), failure_of(CAN, 1, 500_000), end=" ")
    print(failure_of(CAN, 1, 250_000, CAN.MODE_SILENT))
    can = CAN(1, 250_000)
    can.set_filters(None)
    print(failure_of(can.send, 0x200, b""), failure_of(can.send, 0x100, b"", CAN.FLAG_EXT_ID))
    while (frame := can.recv(timeout_ms=None))[0] != 0x20F:
        print("heard", hex(frame[0]), frame[1].hex(), frame[2])
        if frame[0] == 0x201:
            can.send(0x100, frame[1])
"""
DOUBLER = """
    from machine import CAN
    can = CAN(1, 250_000)
    can.set_filters(None)
    can.send(0x2FF, b"")
    while (frame := can.recv(timeout_ms=None))[0] != 0x20F:
        can.send(0x200, bytes(frame[1]) * 2)
    can.send(0x2FF, b"end")
"""
TWO_APPS = """
    [apps.asker]
    source = "asker"
    console = true
    can = { send = [0x100], receive = ["200-20F"], bitrate = 250_000 }
    [apps.doubler]
    source = "doubler"
    can = { send = ["200/700"], receive = [0x100, 0x20F] }
"""


def test_two_apps_and_a_users_test_share_a_bus(kernel, tmp_path):
    asker = FAILURE_OF + ASKER.replace("\n    ", "\n")
    write_files(
        tmp_path, {"system.toml": TWO_APPS, "asker/main.py": asker, "doubler/main.py": DOUBLER}
    )
    with Board(tmp_path, *kernel, *VIRT, timeout=PATIENCE_S) as board:
        board.expect(r"EPERM EPERM EPERM\n.*EPERM EPERM\n")
        assert board.can_frame() == "2FF#"
        board.set("can1", "1FF#01 210#02 00000201#03 201#AB")
        assert (board.can_frame(), board.can_frame()) == ("100#AB", "200#ABAB")
        board.expect(r"heard 0x201 ab 0\n.*heard 0x200 abab 0\n")
        assert board.output.count("heard") == 2
        with pytest.raises(BoardError, match="can1 sent no frame within 0 s"):
            board.can_frame(timeout=0)
        with pytest.raises(BoardError, match="does not use can2"):
            board.can_frame(2)
        with pytest.raises(BoardError, match='"123#1" is not a classic CAN frame'):
            board.set("can1", "20F#,123#1")
        board.set("can1", "20F#")
        assert board.can_frame() == "2FF#656E64"


@pytest.mark.long
def test_a_script_has_only_the_buses_that_are_named(script):
    code = "import machine\nmachine.CAN(1, 125_000).send(1, b'')\nmachine.CAN(2, 125_000)"
    done = script(code, *VIRT, "--can", "1=dump")
    assert b"not granted can2: use --can 2" in done.stdout and "can1: 001#\n" in done.stderr


@contextlib.contextmanager
def with_mock_interface(*arguments):
    real, far = socket.socketpair(type=socket.SOCK_SEQPACKET)
    real.settimeout(PATIENCE_S)
    prefix = [sys.executable, "-P", ROOT / "tests/support/mock_socketcan.py", str(far.fileno())]
    with real, far, Bench(*arguments, prefix=prefix, pass_fds=[far.fileno()]) as run:
        yield run, real


@pytest.mark.long
def test_a_card_on_an_interface_of_the_host_leaves_the_emulated_bus(kernel):
    options = ["repl", *kernel, *VIRT, "--can", "2", "--can"]
    with with_mock_interface(*options, "1=socketcan:mock1") as (run, _):
        run.messages.find("--can 1=socketcan:mock1: No such device")
        assert run.wait() != 0
    with with_mock_interface(*options, "1=socketcan:mock0") as (run, real):
        run.console.expect(">>> ")
        run.fresh(TWO_CARDS)
        run.execute("open_both(); two.send(2, b'', timeout_ms=None); one.send(1, b'out')")
        assert real.recv(16) == struct.pack("=IB3x8s", 1, 3, b"out")
        real.send(struct.pack("=IB3x8s", 0x8000_0003, 2, b"in"))
        assert run.value("heard(one, 1)") == [(3, b"in", 2)]
        run.set("can2", "004#")
        assert run.value("heard(two, 1), one.recv()") == ([(4, b"", 0)], None)


@pytest.mark.long
def test_errors_reach_the_handler_and_a_restart_ends_a_bus_off(kernel, tmp_path):
    faults = f'[drivers.can1]\nsource = "{ROOT}/tests/devices/apps/can_faults"'
    write_files(tmp_path, {"system.toml": system_of("{ send = [1] }") + faults})
    with Bench("run", tmp_path, *kernel, *VIRT) as run:
        run.console.expect(">>> ")
        run.fresh(TWO_CARDS).execute("""
            import select
            can, states, results, poller = CAN(1, 500_000), [], [], select.poll()
            poller.register(can)
            can.irq(lambda can: states.append((can.irq().flags(), can.state())), CAN.IRQ_STATE)
            for count in (1, 2, 3):
                results.append(failure_of(can.send, 1, b"", timeout_ms=None))
                until(lambda: len(states) == count)
        """)
        worse = "CAN.STATE_WARNING, CAN.STATE_PASSIVE, CAN.STATE_BUS_OFF"
        assert run.value("states") == run.value(f"[(CAN.IRQ_STATE, each) for each in ({worse})]")
        assert run.value("results, failure_of(can.send, 1, b'')") == ([None, None, "EIO"], "EIO")
        assert run.value("poller.poll(0) == [(can, select.POLLERR)]")
        assert run.value("can.get_counters()[2:5]") == [1, 1, 1]
        assert run.value("can.restart(), can.get_counters()[2:5]") == (None, [0, 0, 0])
        assert run.value("can.state() == CAN.STATE_ACTIVE, can.send(1, b'')") == (True, 0)
