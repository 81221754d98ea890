"""The parser of a board's settings, against tomllib."""

import subprocess
import tomllib

import pytest

from tests.support.harness import ROOT
from tests.support.seeds import seeded
from tests.support.tiers import rounds

PIECES = [
    *("a", "Z9", " ", "\t", "#", "=", "[", "é", "€", "😀", '"', '""', "'", "''", "\n", "\r\n"),
    *(r"\n", r"\t", r"\\", r"\"", r"\u00e9", r"\U0001F600", r"\ud800", "\\\n  ", "\\ \r\n\n", "\\"),
]


@pytest.fixture(scope="module")
def parse(compile_c):
    checks = ["-O0", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    program = compile_c("identity/settings_parser.c", *checks, ROOT / "runtime/settings.c")

    def result_of(line):
        if line.startswith("file"):
            return line
        return bytes.fromhex(line).decode().split("\0")[:-1]

    def parse(files, *, with_tables=False):
        """For each file, its entries or its fault."""
        given = b"".join(len(each).to_bytes(4, "little") + each for each in files)
        command = [program, *(["tables"] if with_tables else [])]
        lines = subprocess.check_output(command, input=given).decode().split("\n")[:-1]
        assert len(lines) == len(files)
        return list(map(result_of, lines))

    return parse


def some_file(generator):
    lines = []
    for _ in range(generator.randint(1, 3)):
        quote = generator.choice(['"', "'", '"""', "'''"])
        text = "".join(generator.choices(PIECES, k=generator.randint(0, 4)))
        name = generator.choice(["A", "AB", "b_1", "c-d", "E", "F"])
        space, end = generator.choice(["", " \t"]), generator.choice(["\n", "\r\n", " # é\n\n"])
        lines.append(f"{space}{name}{space}={space}{quote}{text}{quote}{end}")
    return "".join(lines).removesuffix(generator.choice(["", "\n"])).removesuffix("\r")


def by_tomllib(text):
    try:
        return [f"{name}={value}" for name, value in tomllib.loads(text).items()]
    except tomllib.TOMLDecodeError:
        return None


def test_text_is_read_and_refused_as_tomllib_does(parse):
    generator = seeded("settings")
    files = [some_file(generator) for _ in range(rounds(3000, 60_000))]
    results = parse([each.encode() for each in files], with_tables=True)
    for text, result in zip(files, results, strict=True):
        assert (result if isinstance(result, list) else None) == by_tomllib(text), text
    assert 0.1 < sum(isinstance(each, list) for each in results) / len(files) < 0.9


def test_damaged_files_give_a_fault_or_valid_text(parse):
    generator = seeded("damage")
    files = []
    for _ in range(rounds(3000, 60_000)):
        data = bytearray((some_file(generator) + "\n[t]\nn=1").encode())
        data[generator.randrange(len(data))] = generator.randrange(256)
        files.append(bytes(data[: generator.randint(0, len(data))]))
    assert {type(each) for each in parse(files, with_tables=True)} == {list, str}


def test_numbers_stay_as_written_and_a_table_ends_the_settings(parse):
    text = b"\xef\xbb\xbfA = 0x1F\r\nB=-2.50 # volts\r\nC = true\r\n[own]\r\nD = [1, 2]"
    assert parse([text, b""]) == [["A=0x1F", "B=-2.50", "C=true"], []]


def test_a_fault_has_its_line_and_its_cause(parse):
    faults = {
        b'\n# note\nA = "x': ":3 is ignored: the text has no closing quote",
        b'A = """\n\n"""\nB = secret': ":4 is ignored: a value must be text in quotes",
        b"A = trueish": "a value must be text in quotes",
        b"A = 1\nA = 2": ":2 is ignored: this name is given twice",
        b'A = "C:\\data"': "a backslash means nothing here",
        b'A = "\\u0000"': "cannot hold that character",
        b"A = 1 2": "the line goes on",
        b"export A=1": "a line must be NAME",
        'A = "é"'.encode("latin-1"): "not UTF-8",
        "A = 1".encode("utf-16"): "save it as UTF-8",
        b"#" * 32769: "longer than 32 KiB",
    }
    for result, expected in zip(parse(list(faults)), faults.values(), strict=True):
        assert expected in result
