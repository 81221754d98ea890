"""The journal's rings and texts on the host, and what a system file makes of its keys."""

import re
import subprocess
import unicodedata

import pytest

from lionpy.messages import UserError
from lionpy.system.system_file import read_system_file
from lionpy.wiring import wire_system
from tests.support.harness import PATIENCE_S, ROOT, write_files
from tests.support.seeds import seed_for, seeded
from tests.support.tiers import rounds
from tests.support.wired import graph_of

SANITIZED = ["-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-D_GNU_SOURCE"]
HEADER = '<14>1 2027-01-15T08:00:00.123456Z board web 7 output [meta sysUpTime="1234"] '
PIECES = [each.encode() for each in "a #\\é€😀\n\r\0\x1b\x7f\x85\u2028\u202e\ufeff"]
PIECES += [b"\x80", b"\xc0\x8a", b"\xe0\x80", b"\xed\xa0\x80", b"\xf4\x90\x80\x80", b"\xf8", b"\\x"]
APP = '[apps.web]\nsource = "."\n'


def test_a_ring_keeps_the_newest_whole_whatever_its_writer_does(compile_c):
    program = compile_c("journal/rings.c", *SANITIZED, "-pthread")
    arguments = [str(seed_for("rings")), str(rounds(2000, 20000))]
    subprocess.run([program, *arguments], check=True, timeout=PATIENCE_S)


def as_syslog_text(data):
    """Whatever is no character, or is a control or the like, has its bytes in octal."""
    hidden = {"Cc", "Cs", "Zl", "Zp"}
    return "".join(
        "".join(f"#{byte:03o}" for byte in each.encode(errors="surrogateescape"))
        if unicodedata.category(each) in hidden
        or each in "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\ufeff"
        else each
        for each in data.decode(errors="surrogateescape")
    )


def test_any_bytes_stay_one_line_of_a_file_and_stay_text_in_syslog(compile_c):
    generator = seeded("texts")
    cases = [b"", b"\0" * 2048, "😀".encode() * 512]
    for _ in range(rounds(200, 3000)):
        cases.append(b"".join(generator.choices(PIECES, k=generator.choice((3, 30, 400)))))
        cases.append(generator.randbytes(generator.randrange(60)))
    typed = "".join(case.hex() + "\n" for case in cases).encode()
    printed = subprocess.check_output([compile_c("journal/texts.c", *SANITIZED)], input=typed)
    for case, block in zip(cases, printed.decode().split("\n\n")[:-1], strict=True):
        messages = block.split("\n")
        assert all(each.startswith(HEADER) and len(each.encode()) < 512 for each in messages)
        assert "".join(each.removeprefix(HEADER) for each in messages) == as_syslog_text(case)


def mapped(graph, name):
    found = graph.named(name).mappings
    return {each.region.name: each.writable for each in found if "journal" in each.region.name}


def test_a_system_that_cannot_read_a_journal_has_none(tmp_path):
    graph = wire_system(
        read_system_file(ROOT / "systems/webserver/system.toml", None), "sel4", crlf=True
    )
    assert [each.name for each in graph.regions if "journal" in each.name] == []
    write_files(tmp_path, {"main.py": "print(1)"})
    plain = graph_of(tmp_path, APP)
    assert not mapped(plain, "web")
    write_files(tmp_path, {"lib/past.py": "from lions import journal"})
    reading = graph_of(tmp_path, APP)
    assert mapped(reading, "web") and len(reading.domains) == len(plain.domains)


def test_an_app_writes_only_its_own_rings_and_reads_no_others_without_a_grant(tmp_path):
    write_files(tmp_path, {"main.py": ""})
    others = '[apps.boss]\nsource = "."\nsystem = "observe"\n[journal]\ndisk = {}'
    graph = graph_of(tmp_path, APP + others)
    assert mapped(graph, "web") == {
        "web.journal": True,
        "web.journal.line": True,
        "web.journal.supervised": False,
        "web.journal.earlier": False,
        "web.config.journal": False,
        "journal_keeper.news": False,
    }
    boss = mapped(graph, "boss")
    assert {name for name in boss if boss[name]} == {"boss.journal", "boss.journal.line"}
    assert {"web.journal", "supervisor.journal.supervised"} <= boss.keys()


def test_an_observer_in_a_file_from_before_the_journal_reads_no_other_s_output(tmp_path):
    write_files(tmp_path, {"main.py": ""})
    boss = 'restart = "always"\n[apps.boss]\nsource = "."\nsystem = "control"\n'
    assert all(name.startswith("boss.") for name in mapped(graph_of(tmp_path, APP + boss), "boss"))
    assert "web.journal" in mapped(graph_of(tmp_path, APP + boss + "[journal]"), "boss")


@pytest.mark.parametrize("name", ["journal_keeper", "journal_syslog", "operator_agent"])
def test_a_user_s_app_gains_nothing_by_the_name_of_a_built_in_one(tmp_path, name):
    def shape(name):
        graph = graph_of(tmp_path, f'{APP}restart = "always"\n[apps.{name}]\nsource = "."')
        return len(graph.named(name).mappings), len(graph.regions), len(graph.channels)

    write_files(tmp_path, {"main.py": ""})
    assert shape(name) == shape("other")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[journal]\nsize = "1KiB"', "out of range"),
        ("[journal]\ndisk = { device = 9 }", "has no disk 9"),
        ("disk = {}\n[journal]\ndisk = { partition = 2 }", 'app "web" could reach the blocks'),
        ('[journal.syslog]\nserver = "logs.lan"', "not the address of a syslog server"),
        ('[journal.syslog]\nserver = "tcp://a:70000"', "not the address of a syslog server"),
        ('[journal.syslog]\nserver = "udp://a"\nroots = true', "for a server at tls://"),
        ('[journal.syslog]\nserver = "tls://a"\nroots = "gone.pem"', "no readable file"),
        ('[journal.syslog]\nserver = "udp://a"\nnetwork.dns = "10.0.0.1"', "DHCP sets the dns"),
        ('restart = "never"\nrepl_timeout = 5', "never restart"),
        ('[apps.journal_keeper]\nsource = "."\n[journal]\ndisk = {}', "a part of the system"),
    ],
)
def test_mistakes_are_refused_with_their_line(tmp_path, text, words):
    write_files(tmp_path, {"main.py": ""})
    with pytest.raises(UserError, match=rf"(?s)system\.toml:[3-6]: .*{re.escape(words)}"):
        graph_of(tmp_path, APP + text)
