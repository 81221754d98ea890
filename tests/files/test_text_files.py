"""Text files, binary files and their twins in memory, against CPython's."""

from tests.support.oracle import assert_as_cpython
from tests.support.seeds import seeded
from tests.support.texts import ENCODINGS, damaged, random_text
from tests.support.tiers import rounds

NEWLINES = [None, None, "", "\n", "\r", "\r\n"]

# A place in a text file is opaque in CPython, so a step can only go back to one that was noted.
STEPPING = """
import io

def run(file, steps):
    results, places = [], [0]
    for name, *arguments in steps:
        if name == "note":
            places.append(file.tell())
        elif name == "return":
            file.seek(places[arguments[0] % len(places)])
        else:
            results.append(getattr(file, name)(*arguments))
    return results
"""


def reading_steps(generator):
    def step():
        size = generator.choice([0, 1, 2, 3, 7, 20])
        choices = [("read", size), ("readline", size), ("readline",), ("readline",), ("note",)]
        return generator.choice([*choices, ("return", size)])

    return [step() for _ in range(8)] + [generator.choice([("read",), ("readlines",)])]


def test_a_place_between_a_return_and_a_bad_byte_is_kept(script):
    code = f"""{STEPPING}
def compute(data, errors, newline):
    file = io.TextIOWrapper(io.BytesIO(data), "utf-8", errors, newline)
    return run(file, [("readline",), ("note",), ("read",), ("return", 1), ("read",)])
"""
    cases = [
        (b"ab\r" + tail, errors, newline)
        for tail in (b"\x9f\xbfc", b"\xe2\x82c", b"\xff\nc")
        for errors in ("replace", "backslashreplace", "ignore")
        for newline in (None, "")
    ]
    assert_as_cpython(script, code, cases)


def test_files_read_and_write_as_in_cpython(script, tmp_path):
    code = f"""{STEPPING}
import sys
PATH = "/file" if sys.platform == "lionsos" else "{tmp_path}/file"

def compute(data, repeats, options, steps, texts):
    with open(PATH, "wb") as file:
        file.write(data + data[4:] * repeats)
    with open(PATH, "r", -1, *options) as file:
        results = run(file, steps)
    if repeats:
        results[-1] = sum("".join(results[-1]).encode("utf-8", "surrogatepass"))
    for mode, text in zip("waa", texts):
        with open(PATH, mode, -1, options[0], "replace", options[2]) as file:
            results += [file.write(text), print(text, 1, file=file), file.mode, file.readable()]
    with open(PATH, "rb") as file:
        return results, repeats or file.read()
"""
    generator = seeded("text files")
    cases = []
    for _ in range(rounds(200, 5000)):
        name = generator.choice(ENCODINGS)
        data = damaged(generator, "abcd" + random_text(generator, 30), name, spared=4)
        errors = generator.choice(["replace", "ignore"])
        repeats = 300 if generator.random() < 0.05 else 0  # past the end of the buffer
        texts = [random_text(generator, 6) for _ in range(generator.randint(0, 3))]
        options = name, errors, generator.choice(NEWLINES)
        cases.append((data, repeats, options, reading_steps(generator), texts))
    assert_as_cpython(script, code, cases)


def test_streams_in_memory_and_binary_files_behave_as_in_cpython(script, tmp_path):
    code = f"""{STEPPING}
import sys
PATH = "/file" if sys.platform == "lionsos" else "{tmp_path}/file"

def compute(kind, initial, newline, steps):
    if kind == "file":
        file = open(PATH, "w+b")
        file.write(initial)
    else:
        file = io.BytesIO(initial) if kind == "bytes" else io.StringIO(initial, newline)
    with file:
        return run(file, steps), file.tell(), file.seek(0), file.read()
"""
    generator = seeded("memory")
    cases = []
    for _ in range(rounds(200, 6000)):
        kind = generator.choice(["text", "text", "bytes", "file"])
        texts = [random_text(generator, most) for most in (20, 5, 5, 5)]
        initial, *pieces = texts if kind == "text" else [text.encode() for text in texts]
        steps = reading_steps(generator) + [("write", piece) for piece in pieces]
        steps += [("seek", generator.randint(0, 25)) for _ in range(3)] + [("seek", 0, 2)]
        steps += [("flush",), ("tell",)]
        generator.shuffle(steps)
        if kind != "file":  # CPython may go on to read what a file held before it was truncated.
            steps.insert(generator.randrange(9), ("truncate", generator.choice([None, 3, 30])))
        cases.append((kind, initial, generator.choice(NEWLINES), steps))
    assert_as_cpython(script, code, cases)


def test_every_file_system_has_whole_text_files(board):
    code = """
        import asyncio, os, vfs
        from lions import fs

        class Disk:
            def __init__(self):
                self.data = bytearray(512 * 128)
            def readblocks(self, block, buffer, offset=0):
                start = block * 512 + offset
                buffer[:] = self.data[start : start + len(buffer)]
            def writeblocks(self, block, buffer, offset=0):
                start = block * 512 + offset
                self.data[start : start + len(buffer)] = buffer
            def ioctl(self, request, argument):
                return {4: 128, 5: 512}.get(request, 0)

        async def awaited(path):
            async with await fs.open(path, "a", encoding="utf-16", newline="\\r\\n") as file:
                await file.write("é" * 300 + "\\n€")
            async with await fs.open(path, encoding="utf-16") as file:
                return [await file.read(2), len(await file.readline()), await file.read()]

        def use(path):
            with open(path, "x+", encoding="utf-16", newline="\\r\\n") as file:
                file.writelines(["°C\\n", "cut off"])
                file.seek(0)
                found = [file.readline(), file.truncate(), file.read(), file.name == path]
            with open(path, encoding="utf-16") as file:
                found += [list(file), file.newlines]
            return found + asyncio.run(awaited(path))

        for kind in (vfs.VfsFat, vfs.VfsLfs1, vfs.VfsLfs2):
            disk = Disk()
            kind.mkfs(disk)
            vfs.mount(kind(disk), "/" + kind.__name__)
    """
    board.execute(code)
    for folder in ("", "/VfsFat", "/VfsLfs1", "/VfsLfs2"):
        found = board.value(f"use('{folder}/text')")
        assert found == ["°C\r\n", 10, "", True, ["°C\n"], "\r\n", "°C", 1, "é" * 300 + "\n€"]


def test_what_released_programs_do_with_text_files_still_works(board):
    code = """
        import errno, io

        def outcome(call):
            try:
                return call()
            except OSError as error:
                return errno.errorcode[error.errno]
            except UnicodeError:
                return "bad"

        with open("/mixed", "w") as file:
            found = [file.write(b"a\\xff\\n"), file.write("second line\\n", 7), outcome(file.read)]
        with open("/mixed") as file:
            found += [outcome(file.readline), file.read(1)]
            buffer = bytearray(3)
            found += [file.readinto(buffer), bytes(buffer), file.seek(-2, 1), file.read()]
        found.append(outcome(file.read))
        stream = io.StringIO(16)
        stream.write("°".encode())
        found += [stream.seek(-1, 2), stream.readinto(buffer), io.BytesIO("é").read()]
    """
    board.execute(code)
    expected = [3, 7, "EBADF", "bad", "s", 3, b"eco", 5, "cond ", "EBADF", 0, 2, "é".encode()]
    assert board.value("found") == expected
