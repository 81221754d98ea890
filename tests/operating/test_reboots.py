"""What an operator sees of a board that loses power, and of one that has other keys or grants."""

import json
import socket
import time

import pytest

from tests.support.cards import CardBoard
from tests.support.operating import Board, Desk, make_project

pytestmark = pytest.mark.long

APPS = """
[apps.counter]
source = "counter"
console = true

[journal]
disk = { partition = 1 }
interval = 1
"""
FILES = {
    "counter/main.py": """
        import os
        life = os.urandom(4).hex()
        for number in range(50):
            print(life, number)
    """
}
# QEMU's clock starts where it is told; the board's certificate and the operator's must not care.
IN_1970 = ["--qemu", "-rtc base=1970-01-01T00:00:00"]


@pytest.fixture
def port():
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        return holder.getsockname()[1]


def _life(board):
    life = board.console.find(r"(\w{8}) 49")[1].decode()
    return [f"{life} {number}" for number in range(50)]


def _counted(logs, last):
    logs.console.find(f'"{last}"')
    records = [json.loads(line) for line in logs.console.data.split(b"\n")[:-1]]
    return [each["text"] for each in records if each["text"][8:9] == " " and len(each["text"]) < 12]


def test_logs_go_on_across_reboots_and_a_new_disk_is_refused(kernel, tmp_path, port):
    desk = Desk.make(tmp_path / "desk")
    table = "logs = true\ndisk = { partition = 2 }"
    project = make_project(tmp_path / "project", desk, APPS, table, FILES)
    host, disk = f"127.0.0.1:{port}", ["--disk", tmp_path / "disk.img"]
    with Board(project, *kernel, *disk, *IN_1970, port=port) as board:
        expected, fingerprint = _life(board), board.fingerprint
        assert b"does not allow" in desk.lionpy("status", board.host).stdout
        assert "does not allow" in desk.lionpy("shell", host).stderr
        logs = desk.start("logs", "--json", "--app", "counter", host)
        assert _counted(logs, expected[-1]) == expected
        assert json.loads(logs.console.data.split(b"\n")[0])["time"] < 86400
    with logs:
        with Board(project, *kernel, *disk, port=port) as board:
            expected += _life(board)
            assert board.fingerprint == fingerprint
            assert _counted(logs, expected[-1]) == expected
            logs.messages.find("is back, and has been restarted")
        with Board(project, *kernel, port=port) as board:
            assert logs.wait() == 1
            logs.messages.find(f"KEY HAS CHANGED.*known: {host}")
            assert _life(board)[0].encode() not in logs.console.data
            assert desk.lionpy("trust", host, board.fingerprint).returncode == 0
            lines = desk.lionpy("logs", "--no-follow", "--strict", host).stdout.decode()
            assert f" counter: {_life(board)[-1]}\n" in lines


@pytest.mark.only_kernel("hosted")  # It waits for a long back-off, for the same code on both.
def test_a_board_with_no_disk_keeps_its_key_until_power_off(kernel, tmp_path):
    desk = Desk.make(tmp_path / "desk")
    apps = '[apps.admin]\nsource = "admin"\nconsole = true\nsystem = "control"\n'
    apps += '[apps.crasher]\nsource = "crasher"\nrestart = "always"\n'
    files = {"admin/main.py": "", "crasher/main.py": "1 / 0"}
    project = make_project(tmp_path / "project", desk, apps, "status = true\nlogs = true", files)
    with Board(project, *kernel) as board, desk.start("logs", "-n", "all", board.host) as logs:
        board.messages.find(r"lasts only until power-off: \[operator\] names no disk")
        logs.console.expect(r"crasher \[exception\]: ZeroDivisionError")
        board.type("print('be' + 'fore')\r")
        logs.console.find("admin: before\n")
        board.type("import lions.system; lions.system.restart('operator_agent')\r")
        board.messages.find("(the board's key is .*?){2}")
        board.type("print('af' + 'ter')\r")
        logs.console.find("admin: after\n")
        assert logs.console.data.count(b"admin: before\n") == 1
        board.messages.find(r"crasher ended with status 1; restarting it in \d\d")
        done = desk.lionpy("status", "--json", board.host)
        (report,) = json.loads(done.stdout)
        assert (done.returncode, report["keeps_key"], report["healthy"]) == (3, False, False)
        assert report["apps"][1]["restarts"] >= 5


@pytest.mark.only_kernel("sel4")
def test_a_board_from_a_card_prints_its_fingerprint_and_keeps_its_key(kernel, tmp_path, port):
    desk = Desk.make(tmp_path / "desk")
    shop = tmp_path / "shop"
    for command in (["new", shop], ["keygen", shop], ["keygen", shop, "--operator"]):
        assert desk.lionpy(*command).returncode == 0
    assert desk.lionpy("build", shop, "--format", "card", "--out", tmp_path).returncode == 0
    forwards = [f"--forward={port}:7101", "--forward=0:7100", "--forward=0:80"]
    printed = r"\[supervisor\] operator_agent: the board's key is (\S+)\r"
    with CardBoard(shop, tmp_path / "card.img", *forwards) as board:
        host = f"127.0.0.1:{board.port(7101)}"
        fingerprint = board.console.expect(printed)[1].decode()
        assert desk.lionpy("trust", host, fingerprint).returncode == 0
        with desk.start("logs", "--strict", host) as logs:
            logs.console.expect("reads the journal")
            reset_at = time.monotonic()
            board.reset()
            assert board.console.expect(printed)[1].decode() == fingerprint
            logs.messages.find("is back, and has been restarted")
        (report,) = json.loads(desk.lionpy("status", "--json", host).stdout)
        assert 0 < report["uptime"] < time.monotonic() - reset_at
