"""Granting serial ports, and what `--uart` leads them to."""

import fcntl
import os
import socket
import struct
import termios
import time

import pytest

from lionpy.messages import UserError
from lionpy.testing.board import Board, BoardError
from lionpy.testing.serial_port import SerialPort
from tests.support.devices import EVK, VIRT, Bench
from tests.support.harness import PATIENCE_S, Stream, lionpy, write_files
from tests.support.wired import graph_of

APP = '[apps.a]\nsource = "."\nconsole = true\n'
GET_TERMIOS2 = 0x802C542A
SHOUT = """
    import machine
    uart = machine.UART(1)
    uart.write("hello\\n")
    while (frame := uart.readframe(90_000)) != b"end":
        uart.write(frame.upper())
    uart.write("goodbye\\n")
"""


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (APP + "uart = { port = 3 }", "has no uart3 for apps.*uart1, uart2"),
        ('board = "imx8mp_evk"\n' + APP + "uart = { port = 2 }", "no uart2.*uart1, uart4"),
        (APP + "uart = [{ port = 1 }, { port = 1 }]", "uart1 is granted twice"),
        (
            APP + 'uart = {}\n[apps.b]\nsource = "."\nconsole = true\nuart = {}',
            "the serial port uart1",
        ),
        (APP + "uart = { direction_pin = 999 }", "has no pin 999"),
        (APP + "uart = { direction_pin = 3 }\ngpio = { pins = [3] }", "both need pin 3"),
    ],
)
def test_a_bad_grant_is_refused(tmp_path, text, message):
    with pytest.raises(UserError, match=f"(?s){message}"):
        graph_of(tmp_path, text)


def test_only_a_port_that_is_granted_has_a_driver(tmp_path):
    graph = graph_of(tmp_path, 'board = "maaxboard"\n' + APP + "uart = { port = 4 }")
    assert [each.name for each in graph.domains if "uart" in each.name] == ["uart4_driver"]
    writes = {each.region.name: each.writable for each in graph.named("a").mappings}
    assert [name for name in writes if "uart" in name and writes[name]] == [
        "uart4.requests",
        "uart4.output",
    ]


@pytest.mark.quick_cases(2)
@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("2=pty", "no app is granted uart2; add uart = { port = 2 }"),
        ("1=/dev/null", "/dev/null is not a serial device"),
        ("pty", "this names no port"),
        ("7=pty", "has no uart7"),
        ("1=COM3", 'a port cannot lead to "COM3"'),
        ("1=tcp:70000", "there is no TCP port 70000"),
        ("1=./absent", "cannot open ./absent: No such file"),
    ],
)
def test_a_bad_option_is_refused(tmp_path, option, message):
    write_files(tmp_path, {"system.toml": APP + "uart = { port = 1 }"})
    done = lionpy("run", tmp_path, "--uart", option, cwd=tmp_path)
    assert done.returncode != 0 and message in done.stderr


def settings_of(terminal):
    """A pty keeps these, but always has 8 bits and no parity."""
    *flags, speed = struct.unpack("4I20x4xI", fcntl.ioctl(terminal, GET_TERMIOS2, bytes(44)))
    return speed, flags[2] & (termios.CSTOPB | termios.CRTSCTS | termios.PARODD)


def test_an_adapter_follows_the_port_and_a_tcp_port_takes_one_client_after_another(kernel):
    equipment, adapter = os.openpty()
    heard = Stream(equipment)
    ends = ["--uart", f"1={os.ttyname(adapter)}", "--uart", "4=tcp:0"]
    with Bench("repl", *kernel, *EVK, *ends) as run:
        run.console.expect(">>> ")
        run.fresh("one = machine.UART(1, 4800, stop=2); four = machine.UART(4); one.write('a')")
        heard.expect("a")
        assert settings_of(adapter) == (4800, termios.CSTOPB)
        run.execute("one.init(250000, 8, 1, 1, flow=one.CTS); one.sendbreak(); one.write('b')")
        heard.expect("b")
        assert settings_of(adapter) == (250000, termios.CRTSCTS | termios.PARODD)
        os.write(equipment, b"\r\n\x03\xff")
        assert run.value("one.readframe(90_000)") == b"\r\n\x03\xff"

        assert run.value("failure_of(four.init, flow=four.CTS)") == "ValueError"
        address = "127.0.0.1", int(run.messages.find(r"uart4: tcp://127.0.0.1:(\d+)\n")[1])
        for word in (b"first", b"second"):
            with socket.create_connection(address, PATIENCE_S) as client:
                client.sendall(word)
                client.shutdown(socket.SHUT_WR)
                run.execute("four.write(four.readframe(90_000).upper())")
                assert client.makefile("rb").read(len(word)) == word.upper()
    os.close(equipment)
    os.close(adapter)


@pytest.mark.long
def test_it_connects_to_a_server_and_again_when_that_hangs_up(kernel, tmp_path):
    write_files(tmp_path, {"shout.py": SHOUT})
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(PATIENCE_S)
        end = f"1=tcp:127.0.0.1:{server.getsockname()[1]}"
        with Bench("run", tmp_path / "shout.py", *kernel, *VIRT, "--uart", end) as run:
            with server.accept()[0] as peer, peer.makefile("rb") as lines:
                assert lines.readline() == b"hello\n"
            with server.accept()[0] as peer, peer.makefile("rb") as lines:
                peer.sendall(b"end")
                assert lines.readline() == b"goodbye\n"
            assert run.wait() == 0


def test_a_users_test_and_lionpy_set_reach_a_port_with_nothing_attached(kernel, tmp_path):
    system = '[apps.a]\nsource = "."\nuart = { port = 1 }'
    write_files(tmp_path, {"system.toml": system, "main.py": SHOUT})
    with Board(tmp_path, *kernel, *VIRT, timeout=PATIENCE_S) as board:
        board.set("uart1", r"a\xfe\n")
        heard = ""
        while not heard.endswith(r"\xfe\n"):
            heard += board._ask("get", "uart1")
        assert heard == r"hello\nA\xfe\n"
        with pytest.raises(BoardError, match="no app of this system is granted uart2"):
            board.uart(2)
        with pytest.raises(BoardError, match="bad escape"):
            board.set("uart1", r"\q")
        board.uart(1).write("quiet\n")
        assert board.uart(1).readline() == b"QUIET\n"
        with pytest.raises(BoardError, match="did not send 1 bytes"):
            board.uart(1).read(1, timeout=0)
        board.uart(1).write("end")
        assert (board.uart(1).readline(), board.wait()) == (b"goodbye\n", 0)


@pytest.mark.long
def test_the_pty_outlasts_a_reset_of_the_board(kernel, tmp_path):
    main = """
        import machine
        uart = machine.UART(1)
        uart.write("%d\\n" % (machine.reset_cause() == machine.WDT_RESET))
        uart.write(uart.readframe(90_000))
        uart.flush()
        if machine.reset_cause() != machine.WDT_RESET:
            machine.WDT(timeout=1000)
    """
    write_files(tmp_path, {"system.toml": APP + "uart = {}\nwatchdog = true", "main.py": main})
    with Bench("run", tmp_path, *kernel, *EVK, "--uart", "1=pty") as run:
        path = run.messages.find(r"uart1: (\S+)\n")[1]
        with SerialPort(path, PATIENCE_S, AssertionError) as far:
            for was_reset in (b"0\n", b"1\n"):
                assert far.readline() == was_reset
                far.write(bytes(range(100)))
                assert far.read(100) == bytes(range(100))


@pytest.mark.long
def test_the_direction_pin_is_the_drivers_and_is_active_while_it_sends(kernel, tmp_path):
    write_files(tmp_path, {"system.toml": APP + "uart = { direction_pin = 6 }\ngpio.pins = [7]"})
    with Bench("run", tmp_path, *kernel, *VIRT) as run:
        run.console.expect(">>> ")
        run.fresh("uart = machine.UART(1)")
        assert run.value("failure_of(machine.Pin, 6)") == "EPERM"
        for invert, idle in (("0", "0"), ("uart.INV_DIRECTION", "1")):
            run.execute(f"uart.init(invert={invert})")
            assert run.get("6") == idle
            run.begin("while not uart.read(): uart.write(bytes(999)); uart.flush()")
            deadline = time.monotonic() + PATIENCE_S
            while run.get("6") == idle:
                assert time.monotonic() < deadline, "the pin never moved"
            run.set("uart1", "x")
            run.finish()
            assert run.get("6") == idle
