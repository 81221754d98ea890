"""Ten boards that Debian's U-Boot starts from copies of one card, and that poll one nginx."""

import contextlib
import re
from typing import NamedTuple

import pytest

from lionpy.system.schema import DEFAULT_BOARD
from tests.support.cards import CardBoard, build_card, copy_card, read_record
from tests.support.harness import lionpy, write_files
from tests.support.identity import app_mac, derived_hostname, derived_mac
from tests.support.kernels import prepare_kernel
from tests.support.local_servers import reply, web_server
from tests.support.pull import Nginx, least_share, pull_table

pytestmark = pytest.mark.long

SERIAL_NUMBERS = [f"SN-{number:04}" for number in range(10)]
SYSTEM = """
identity = "serial-number"

[apps.meter]
source = "."
heap = "1MiB"
console = true
network = true
"""
MAIN = """
import machine, network
from lions import update

print("{word}:", network.LAN().config("mac").hex(), network.hostname(), machine.unique_id().hex())
update.confirm()
"""


class Fleet(NamedTuple):
    folder: object
    key: object
    nginx: Nginx
    boards: dict

    def publish(self, word, *options):
        write_files(self.folder, {"main.py": MAIN.format(word=word)})
        done = lionpy("publish", self.folder, "--key", self.key, "--out", self.nginx.root, *options)
        assert done.returncode == 0
        return re.findall(r"\w+ version \d+", done.stdout.decode())[-1]


def poll(board):
    board.type("update.poll_now()\r")


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    prepare_kernel("sel4", DEFAULT_BOARD)
    top = tmp_path_factory.mktemp("fleet")
    files = {"system.toml": SYSTEM, "main.py": MAIN.format(word="flashed")}
    folder, key = write_files(top / "meters", files), top / "private"
    with Nginx(top / "nginx") as nginx, contextlib.ExitStack() as running:
        lionpy("keygen", folder, "--key", key, check=True)
        text = (folder / "system.toml").read_text()
        text = re.sub(r"network = \{ forward.*", "listen = false\nsettle = 0\ntimeout = 600", text)
        table = pull_table(nginx, interval=3600, timeout=600)
        (folder / "system.toml").write_text(text + table)
        card = build_card(folder, top / "out", "--key", key)
        boards = {}
        for serial in SERIAL_NUMBERS:
            copy = copy_card(card, top / f"{serial}.img")
            board = running.enter_context(CardBoard(folder, copy, "--serial-number", serial))
            boards[serial], board.card = board, copy
            assert board.booted_slot() == 0
        for board in boards.values():
            board.console.expect(">>> ")
        yield Fleet(folder, key, nginx, boards)


def test_ten_boards_have_ten_identities(fleet):
    said = {
        serial: board.console.find(r"flashed: (.*?)\r?\n")[1].decode().split()
        for serial, board in fleet.boards.items()
    }
    for serial, identity in said.items():
        mac = derived_mac(app_mac("meter"), serial).hex()
        assert identity == [mac, derived_hostname("meter", serial), mac]
    assert [len(set(column)) for column in zip(*said.values(), strict=True)] == [10, 10, 10]


def test_an_update_reaches_its_share_and_then_all_ten(fleet):
    places = {
        serial: least_share(derived_mac(app_mac("meters.updates"), serial))
        for serial in fleet.boards
    }
    title = fleet.publish("pulled", "--share", "0%")
    updated = set()
    for share in (30, 60, 100):
        lionpy("publish", "--out", fleet.nginx.root, "--share", f"{share}%", check=True)
        reached = {serial for serial, place in places.items() if place <= share}
        assert updated < reached, "these serial numbers put some boards in each step"
        waiting = {serial: fleet.boards[serial] for serial in places.keys() - updated}
        for board in waiting.values():
            poll(board)
        for serial, board in waiting.items():
            words = "healthy, and kept" if serial in reached else f"it is staged for {share}.00%"
            board.messages.expect(f"update_receiver: {title}: {words}")
        updated = reached
        for serial, board in fleet.boards.items():
            if serial in updated:
                board.console.find("pulled: .*>>> ")
            else:
                assert b"pulled: " not in board.console.data
    downloads = sorted(each.agent for each in fleet.nginx.requests(".update"))
    names = (derived_hostname("meters-updates", serial) for serial in SERIAL_NUMBERS)
    assert downloads == sorted(f"lionpy ({name})" for name in names)


def test_one_board_pulls_a_whole_image_once(fleet):
    board = fleet.boards[SERIAL_NUMBERS[0]]
    system = fleet.folder / "system.toml"
    system.write_text(system.read_text().replace('heap = "1MiB"', 'heap = "3MiB"'))
    title = fleet.publish("imaged", "--image")
    poll(board)
    board.messages.expect(f"{title}: stored, and the board restarts")
    assert board.booted_slot() == 1
    board.console.expect("imaged: .*>>> ")
    board.messages.expect(f"{title}: the board runs this image already")
    board.messages.find("image: version [0-9]+ is healthy")
    board.type("import gc; gc.mem_free() // 2**20\r")
    board.console.expect("\n2\r?\n")
    assert read_record(board.card).kept == 1
    assert len(fleet.nginx.requests("/image-")) == 1


def test_an_app_hands_over_an_image_that_is_larger_than_its_heap(fleet, tmp_path):
    board, file = fleet.boards[SERIAL_NUMBERS[1]], tmp_path / "image.update"
    write_files(fleet.folder, {"main.py": MAIN.format(word="handed")})
    lionpy("deploy", fleet.folder, "--image", "--key", fleet.key, "--out", file, check=True)
    assert file.stat().st_size > 2**20
    with web_server() as files:
        files.replies["/"] = reply(file.read_bytes())
        board.type(f"import requests; update.install(requests.get('{files.url}/', stream=True))\r")
        assert board.booted_slot() == 1
    board.console.expect("handed: ")
