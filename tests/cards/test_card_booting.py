"""Debian's U-Boot and the boot script. The test plays the updater's part, on the card's bytes."""

import shlex
import subprocess

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from lionpy.card.signed_image import make_fit
from tests.support.cards import (
    EXHAUSTED,
    REJECTED,
    STEADY,
    TRIAL,
    CardBoard,
    build_card,
    copy_card,
    partitions,
    read_at,
    read_record,
    record_offsets,
    slot_offset,
    write_record,
    write_slot,
)
from tests.support.harness import PATIENCE_S, Stream, curl, lionpy, write_files
from tests.support.images import failing, patch, tool
from tests.support.manual import examples

pytestmark = [pytest.mark.long, pytest.mark.only_kernel("sel4")]

SYSTEM = """
[apps.web]
source = "web"
heap = "1MiB"
console = true
disk = { mount = "/data" }
"""
LOAD_ADDRESS = 0x7000_0000


@pytest.fixture(scope="module")
def built(kernel, tmp_path_factory):
    """A project, with the builds `old` and `new`, whose apps say which they are."""
    top = write_files(tmp_path_factory.mktemp("cards"), {"system.toml": SYSTEM, "web/main.py": ""})
    assert lionpy("keygen", top, "--boot-only", "--key", top / "key").returncode == 0
    for word in ("old", "new"):
        write_files(top, {"web/main.py": f"print('this is {word}')"})
        build_card(top, top / word, "--key", top / "key")
    return top


@pytest.fixture
def card(built, tmp_path):
    """The old image is kept, and the new one is in the other slot."""
    card = copy_card(built / "old/card.img", tmp_path / "card.img")
    write_slot(card, 1, (built / "new/image.fit").read_bytes())
    return card


def boots(board):
    """The slot that U-Boot starts next, and what its app says."""
    return board.booted_slot(), board.console.expect(r"this is (\w+)\s")[1].decode()


def boots_again(board):
    board.reset()
    return boots(board)


def flipped(data, offset):
    return data[:offset] + bytes([data[offset] ^ 1]) + data[offset + 1 :]


def test_a_trial_has_its_tries_and_then_the_kept_slot_boots(built, card):
    notes = bytes(range(240)) * 2
    write_record(card, state=TRIAL, tries=2, notes=notes)
    boot_partition = read_at(card, *partitions(card)[28])
    with CardBoard(built, card) as board:
        assert board.booted_slot() == 1
        assert read_record(card)[1:] == (0, TRIAL, 1, 1, notes)
        assert boots_again(board) == (1, "new")
        assert read_record(card)[1:] == (0, TRIAL, 0, 1, notes)
        assert boots_again(board) == (0, "old")
        assert read_record(card)[1:] == (0, EXHAUSTED, 0, 0, notes)

        write_record(card, kept=1, booted=1, state=STEADY)
        before = read_record(card)
        assert boots_again(board) == (1, "new")
        assert read_record(card) == before
        write_record(card, state=TRIAL, tries=1)
        assert boots_again(board) == (0, "old")
        board.console.expect(">>> ")
        board.type("import os; os.statvfs('/data')[0] * os.statvfs('/data')[2] >> 20\r")
        board.console.expect(r"\n6[23]\s")  # "auto" is the app's own 64 MiB.
    assert read_at(card, *partitions(card)[28]) == boot_partition


def test_only_a_signed_image_starts(built, card, tmp_path):
    kernel, fit = ((built / "new" / name).read_bytes() for name in ("loader.img", "image.fit"))
    legacy = ["-A", "arm64", "-O", "linux", "-T", "kernel", "-C", "none", "-a", hex(LOAD_ADDRESS)]
    tool("mkimage", *legacy, "-d", built / "new/loader.img", tmp_path / "uImage")
    unsigned = make_fit(flipped(kernel, len(kernel) - 1), LOAD_ADDRESS, None)

    def hash_in(image):
        (tmp_path / "fit").write_bytes(image)
        text = tool("fdtget", "-t", "bx", tmp_path / "fit", "/images/kernel/hash", "value")
        return bytes(int(each, 16) for each in text.split())

    altered = flipped(fit, fit.index(kernel) + len(kernel) - 1)
    wrong = {
        "a byte of the kernel": altered,
        "that byte, and its hash": altered.replace(hash_in(fit), hash_in(unsigned)),
        "its address": flipped(fit, fit.rindex((LOAD_ADDRESS - 4096).to_bytes(8)) + 5),
        "its size": fit[:4] + b"\xff" * 4 + fit[8:],
        "no signature": unsigned,
        "another key": make_fit(kernel, LOAD_ADDRESS, rsa.generate_private_key(65537, 3072)),
        "the legacy format": (tmp_path / "uImage").read_bytes(),
        "nothing": bytes(4096),
    }
    with CardBoard(built, card) as board:
        assert board.booted_slot() == 0
        for what, image in wrong.items():
            write_slot(card, 1, image)
            write_record(card, state=TRIAL, tries=3)
            board.reset()
            assert (board.booted_slot(), *read_record(card)[1:5]) == (0, 0, REJECTED, 0, 0), what


def test_damage_to_the_kept_slot_or_the_record(built, card):
    patch(card, write_record(card, kept=1) + 300, b"torn")
    with CardBoard(built, card) as board:
        assert board.booted_slot() == 0

        write_record(card, state=TRIAL, tries=1)
        offset = write_record(card, tries=1)
        before = read_at(card, offset, 512)
        board.reset()
        assert board.booted_slot() == 1
        assert read_at(card, offset, 512) == before  # So a torn write would have left this copy.

        for each in record_offsets(card):
            patch(card, each + 100, b"torn")
        board.reset()
        assert (board.booted_slot(), *read_record(card)[1:5]) == (0, 0, STEADY, 0, 0)

        patch(card, slot_offset(card, 0) + 100_000, b"damage")
        assert boots_again(board) == (1, "new")
        assert read_record(card)[1:5] == (0, STEADY, 0, 1)

        patch(card, slot_offset(card, 1) + 100_000, b"damage")
        board.reset()
        assert board.booted_slot() is None


def test_a_try_that_cannot_be_counted_is_not_made(built, card):
    write_record(card, state=TRIAL, tries=1)
    unwritable = failing(card, {"event": "write_aio", "iotype": "write", "errno": 5})
    with CardBoard(built, unwritable) as board:
        assert boots(board) == (0, "old")
        board.console.find("cannot be written")


def test_a_board_s_own_files(built, card, tmp_path):
    write_files(tmp_path, {"mine.txt": "number 17"})
    assert lionpy("disk", "put", card, tmp_path / "mine.txt", "--partition", "web").returncode == 0
    with CardBoard(built, card) as board:
        board.console.expect(">>> ")
        assert board.enter_raw_repl().value("open('/data/mine.txt').read()") == "number 17"
        assert "is in use" in lionpy("disk", "remove", card, "mine.txt").stderr


def test_a_card_with_no_key_and_no_disk(kernel, tmp_path):
    script = write_files(tmp_path, {"app/hello.py": "print('hello')"}) / "app/hello.py"
    done = lionpy("run", script, "--card", build_card(script, tmp_path / "out"))
    assert done.returncode == 0
    assert b"has no key" in done.stdout and done.stdout.endswith(b"hello\r\n")


def test_the_manual(kernel, tmp_path):
    steps, *_ = (each.text for each in examples("docs/guides/cards.md"))
    *making, copying, running = (
        shlex.split(line, comments=True)[1:] for line in steps.splitlines()
    )
    for command in making:
        assert (
            lionpy(*command, cwd=tmp_path, env={"XDG_CONFIG_HOME": str(tmp_path)}).returncode == 0
        )
    copy_card(tmp_path / copying[0], tmp_path / copying[1])
    assert running[3] == copying[1]
    forwards = ["--forward", "0:80", "--forward", "0:7100"]
    with CardBoard(running[1], running[3], *forwards, cwd=tmp_path) as board:
        assert b"<html" in curl(f"http://127.0.0.1:{board.port()}/")

    [command] = [each.text for each in examples("docs/guides/cards.md") if each.name == "qemu"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(shlex.split(command.replace("\\\n", "")), cwd=tmp_path, **pipes) as qemu:
        try:
            console = Stream(qemu.stdout.fileno())
            console.expect("U-Boot 20")
            qemu.stdin.write(b"\x03 \r" * 4)  # Nothing that is typed leads to U-Boot's prompt.
            qemu.stdin.flush()
            console.expect(r"sha256,rsa3072:boot\+ OK.*Starting kernel")
            for _ in range(PATIENCE_S):  # The app prints nothing until it is interrupted.
                qemu.stdin.write(b"\x03")
                qemu.stdin.flush()
                if console.comes_within(">>> ", 1):
                    break
            console.expect(">>> ")
        finally:
            qemu.kill()
