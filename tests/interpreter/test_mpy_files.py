"""Damaged .mpy files, and whole ones."""

import re
import subprocess

import pytest

from lionpy.build.micropython import mpy_cross
from tests.support.harness import ROOT, write_files
from tests.support.seeds import seeded
from tests.support.tiers import rounds

# It stops at its first instruction, so that what is tested is the load.
SAMPLE = """
raise LookupError
def outer(a, b=2, *rest, c, **more):
    for each in (1.5, b"bytes", "a text of some length, née", 10**30, 2j, (None, ...)):
        try:
            yield lambda: [a, each, c]
        except OSError:
            break
"""


def compiled(folder, source):
    subprocess.run([mpy_cross(), "-s", "m.py", "-o", folder / "m.mpy", source], check=True)
    return (folder / "m.mpy").read_bytes()


def module(code, names=b"\x01\x00\x0f", prelude=b"\x08\x02\x00"):
    """A file with one name, and a function with two slots."""
    return b"M\x06\x00\x1f" + names + bytes([len(prelude + code) << 3]) + prelude + code


LOAD = """
    def load(data):
        with open("/m.mpy", "wb") as file:
            file.write(data)
        try:
            __import__("m")
        except BaseException as error:
            return type(error).__name__, str(error)
    import os
    os.chdir("/")
"""


@pytest.mark.parametrize(
    ("data", "fault"),
    [
        (module(b"\x51\x63"), None),
        (module(b"\x01\x63"), "an unknown instruction"),
        (module(b"\x11\x01\x63"), "no such name"),
        (module(b"\x23\x00\x63"), "no such constant"),
        (module(b"\x32\x00\x63"), "no such function"),
        (module(b"\xb2\x63"), "no such variable"),
        (module(b"\x2a\x09\x63"), "more values than the frame holds"),
        (module(b"\x42\x50\x63"), "a jump leads nowhere"),
        (module(b"\x42\x41\x11\x00\x63"), "a jump leads nowhere"),
        (module(b"\x51"), "a function runs off its end"),
        (module(b"\x51\x63", prelude=b"\x08\x7e\x00"), "a function is cut short"),
        (module(b"\x51\x63", prelude=b"\x03\x02\x00"), "an impossible signature"),
        (module(b"\x51\x63", names=b"\x01\x00\xff\x7f"), "an unknown built-in name"),
        (module(b"\x51\x63", names=b"\x01\x00\x02\xff\x00"), "a string is not UTF-8"),
        (module(b"\x51\x63", names=b"\x01\x01\x0f\x0b"), "an unknown kind of constant"),
        (module(b"\x51\x63", names=b"\xff" * 9), "a number is too long"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_fault_is_named(board, data, fault):
    board.execute(LOAD)
    if fault is None:
        assert board.value(f"load({data})") is None
    else:
        kind, text = board.value(f"load({data})")
        assert kind == "ValueError" and text.startswith(f"corrupt .mpy file: {fault} at byte ")


def test_no_damage_makes_the_load_fault(board, tmp_path):
    whole = compiled(tmp_path, write_files(tmp_path, {"m.py": SAMPLE}) / "m.py")
    start = re.search(b"\x11.\x65", whole, re.DOTALL).start()  # load a name, and raise it
    places = [at for at in range(len(whole)) if not start <= at < start + 3]
    chance = seeded("damage")
    damage = [
        [(chance.choice(places), chance.randrange(256)) for _ in range(chance.choice([1, 1, 4]))]
        for _ in range(rounds(300, 600))
    ]
    board.execute(LOAD)
    said = board.execute(f"""
        for changes in {damage}:
            data = bytearray({whole})
            for at, value in changes:
                data[at] = value
            kind, text = load(data)
            print(kind if text and "must derive" not in text else "raised")
    """).split()
    assert len(said) == len(damage)
    # Damage to the table of names can have the file raise any other built-in, or try to.
    assert {"ValueError", "raised"} <= set(said) <= {"ValueError", "raised", "NameError"}


def test_whole_files_load_from_rom_and_cut_ones_do_not(script, tmp_path):
    files = {}
    for index, path in enumerate(sorted(ROOT.glob("modules/*/*/*.py"))):
        stopped = write_files(tmp_path, {"source.py": b"raise LookupError\n" + path.read_bytes()})
        files[f"m{index}.mpy"] = compiled(tmp_path, stopped / "source.py")
    code = f"""
        for name in {[name[:-4] for name in files]}:
            try: __import__(name)
            except LookupError: print("loaded")
        import cut
    """
    done = script(code, files=files | {"cut.mpy": files["m0.mpy"][:-9]})
    assert done.stdout.count(b"loaded") == len(files) and b"truncated .mpy file" in done.stdout
