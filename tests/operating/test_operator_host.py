"""The host's side of [operator], with no board: keys, checks, wiring, pins and parsers."""

import json
import re
import ssl
import stat
import struct
import tomllib
import unicodedata
from argparse import Namespace

import pytest

from lionpy.commands.deploy.sending import Address
from lionpy.commands.operate import known_boards, logs, status
from lionpy.commands.operate.frames import BoardError, Kind, error_of, take_frame
from lionpy.commands.operate.keygen import add_operator
from lionpy.commands.operate.keys import _certificate, load_operator_key
from lionpy.commands.operate.text import ScreenFilter
from lionpy.messages import UserError
from lionpy.system.key_files import public_text
from lionpy.system.system_file import read_system_file
from lionpy.wiring import wire_system
from tests.support import operating as wire
from tests.support.harness import lionpy, write_files
from tests.support.operating import make_project
from tests.support.seeds import seeded
from tests.support.tiers import rounds

APP = '[apps.web]\nsource = "."\n'
FIRST, SECOND = "SHA256:" + "A" * 43, "SHA256:" + "B" * 43


@pytest.fixture(autouse=True)
def settings(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "settings"))
    return tmp_path / "settings/lionpy"


def test_keygen_writes_the_table_and_adds_each_further_operator(tmp_path, settings):
    files = {"system.toml": b"\xef\xbb\xbf" + APP.encode().replace(b"\n", b"\r\n"), "main.py": ""}
    path = write_files(tmp_path / "café x", files) / "system.toml"
    assert lionpy("keygen", path.parent, "--operator").returncode == 0
    inside = path.parent / "notes.txt"
    for key_path in (inside, inside, None):
        add_operator(path, key_path)
    table = tomllib.loads(path.read_text(encoding="utf-8-sig"))["operator"]
    keys = [load_operator_key(each) for each in (settings / "operator.key", inside)]
    assert sorted(table["keys"].values()) == sorted(map(public_text, keys))
    assert (table["status"], table["logs"], table["shell"]) == (True, True, ["web"])
    assert b"\n" not in path.read_bytes().replace(b"\r\n", b"")
    assert stat.S_IMODE((settings / "operator.key").stat().st_mode) == 0o600
    assert "notes.txt" not in read_system_file(path, None).apps[0].files


@pytest.mark.parametrize("order", [([], ["--operator"]), (["--operator"], [])])
@pytest.mark.long
def test_the_two_keygens_share_one_disk_in_either_order(tmp_path, order):
    folder = write_files(tmp_path / "project", {"system.toml": APP, "main.py": ""})
    for options in order:
        assert lionpy("keygen", folder, *options).returncode == 0
    file = read_system_file(folder / "system.toml", None).file
    disks = {(table.disk.device, table.disk.partition) for table in (file.updates, file.operator)}
    assert disks == {(1, 1), (1, 2)}


def test_the_key_for_updates_is_no_operators(project, update_key, tmp_path):
    before = (project / "system.toml").read_text()
    disguised = tmp_path / "disguised"
    disguised.write_text(update_key[1].read_text().replace("UPDATE", "OPERATOR"))
    for key_path in (update_key[1], disguised):
        with pytest.raises(UserError, match="signs updates"):
            add_operator(project / "system.toml", key_path)
    assert (project / "system.toml").read_text() == before


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ("", "operators are allowed nothing"),
        ('shell = ["wbe"]', 'there is no app "wbe"'),
        ('shell = "web"', "is not a list of apps"),
        ('logs = true\nkeys.bob = "{alice}"', '"alice" has the same key'),
        ('logs = true\nkeys.bob = "ssh-rsa AAAA"', "is not a public key"),
        ('logs = true\n[updates]\nsystem = "s"\nkey = "{alice}"', "this is the key for updates"),
        ('logs = true\ndisk = {{}}\n[updates]\nsystem = "s"\nkey = "{bob}"', "could reach the"),
        ("logs = true\ndisk = {{ device = 9 }}", "has no disk 9"),
        ('logs = true\nnetwork = {{ gateway = "10.0.0.1" }}', "DHCP sets the gateway"),
    ],
)
def test_a_bad_table_is_refused(tmp_path, alice, bob, table, complaint):
    table = table.format(alice=alice.public, bob=bob.public)
    folder = make_project(tmp_path / "project", alice, APP, table, {"main.py": ""})
    with pytest.raises(UserError, match=re.escape(complaint)):
        read_system_file(folder / "system.toml", None)


def _graph(folder):
    return wire_system(read_system_file(folder / "system.toml", None), "hosted", crlf=False)


def test_without_the_table_nothing_is_added(tmp_path):
    graph = _graph(write_files(tmp_path / "project", {"system.toml": APP, "main.py": ""}))
    names = [each.name for each in (*graph.domains, *graph.regions)]
    assert not [name for name in names if "operator" in name or "shell" in name]


def test_the_update_receiver_has_no_way_to_a_repl(project):
    graph = _graph(project)
    receiver, agent = graph.named("update_receiver"), graph.named("operator_agent")

    def mappers(region, *, writing=False):
        mappings = {each.name: each.mapping_of(region) for each in graph.domains}
        return {name for name, its in mappings.items() if its and (its.writable or not writing)}

    # Whatever feeds a REPL is mapped by the agent and that app alone.
    links = [region for region in graph.regions if re.match(r"\w+\.shell", region.name)]
    assert {frozenset(mappers(region)) for region in links} == {
        frozenset({"operator_agent", app}) for app in ("web", "job")
    }
    # All that both map is what a trusted PD publishes, such as the state of the link.
    for region in (each.region for each in receiver.mappings if agent.mapping_of(each.region)):
        assert not mappers(region, writing=True) & {receiver.name, agent.name}, region.name
    assert {receiver, agent} not in [{end.domain for end in ends} for ends in graph.channels]
    children = graph.supervisor.config["children"]
    own = 1 + graph.children.index(receiver)
    assert children[own - 1]["grant"] == 0
    assert not [each for each in children if own in (each["updater"], each["reviver"])]
    assert not any(each.program.name.endswith("serial_rx") for each in graph.domains)


def _meet(host, fingerprint, serial_number="", *, is_strict=False):
    address = Address(host, wire.PORT)
    known_boards.check_board(
        address, fingerprint, serial_number, keeps_key=True, is_strict=is_strict
    )


def _trust(board, fingerprint=None, *, forget=False):
    known_boards.trust(Namespace(board=board, fingerprint=fingerprint, forget=forget))


def test_a_pin_holds_for_the_address_and_for_the_serial_number():
    _meet("shop-1", FIRST, "SN 1")
    _meet("10.0.0.7", FIRST, "SN 1", is_strict=True)
    for host, serial_number in (("SHOP-1", "SN 1"), ("shop-1", "SN 2"), ("10.0.0.8", "SN 1")):
        with pytest.raises(known_boards.ChangedKeyError):
            _meet(host, SECOND, serial_number)
    with pytest.raises(BoardError, match="its key is not known"):
        _meet("shop-2", SECOND, "SN 2", is_strict=True)
    _trust("shop-1", SECOND)
    _meet("shop-1", SECOND, "SN 1", is_strict=True)
    with pytest.raises(known_boards.ChangedKeyError):
        _meet("shop-1", FIRST, "SN 1")
    _trust("shop-1", forget=True)
    _meet("shop-1", FIRST, "SN 1")


def test_a_damaged_list_of_pins_lets_nobody_in(settings):
    write_files(settings, {"known_boards": f"shop-1:7101 {FIRST[:-1]}\n"})
    with pytest.raises(UserError, match="known_boards:1"):
        _meet("shop-1", SECOND)


def _is_harmless(text):
    controls = {each for each in text if unicodedata.category(each) in ("Cc", "Zl", "Zp")}
    return controls <= {"\n", "\t"} and "\u202e" not in text


def _noise(generator, size):
    pieces = [b"\x1b", b"[", b"]", b"6n", b"2J", b"\xc2\x9b", b"\x9b", b"\r", b"\n", b"\0", b"a"]
    pieces += ["\u202e".encode(), b"\xff" * 8, generator.randbytes(3)]
    return b"".join(generator.choices(pieces, k=size))[:size]


class Replay:
    """In the place of a link: the frames that a stream holds, and then its end."""

    serial_number, fingerprint, keeps_key = "", FIRST, True

    def __init__(self, stream):
        self._stream = bytearray(stream)

    def send(self, *_):
        pass

    def receive(self, _=None):
        if not (frame := take_frame(self._stream)):
            raise BoardError("the end")
        if frame.kind == Kind.REFUSAL:
            raise error_of(frame)
        return frame


def _hostile_stream(generator):
    kinds = [wire.BOARD, wire.FOLLOWING]
    kinds += generator.choices([wire.DOMAIN] * 9 + [wire.RECORD] * 9 + [wire.REFUSAL, 999], k=6)
    sizes = generator.choices([0, 23, 95, 111] + [300] * 30 + [4096] * 10, k=len(kinds))
    frames = [wire.frame(k, _noise(generator, size)) for k, size in zip(kinds, sizes, strict=True)]
    ending = generator.choice([wire.frame(wire.CAUGHT_UP)] * 5 + [struct.pack("<HH", 68, 65535)])
    return b"".join(frames) + ending


def test_whatever_a_board_sends_is_shown_harmlessly_or_refused(capfd):
    generator, tables = seeded("a hostile board"), 0
    for _ in range(rounds(60, 3000)):
        stream, as_json = _hostile_stream(generator), generator.random() < 0.3
        options = Namespace(lines=5, app=[], json=as_json, no_follow=True)
        try:
            logs.Follower(Address("board", 1), options, label="").read(Replay(stream))
            report = {"board": "board", "error": None} | status.read_status(Replay(stream), 0)
            print(status.table_of([report], lists_all=True), json.dumps(report), flush=True)
            tables += 1
        except BoardError as error:
            print(error, flush=True)
    assert tables > 5 and _is_harmless(capfd.readouterr().out)


@pytest.mark.filterwarnings("ignore:Parsed a")
def test_a_mangled_certificate_has_a_fingerprint_or_is_refused(alice):
    generator, refusals = seeded("certificates"), 0
    whole = ssl.PEM_cert_to_DER_cert(_certificate(alice.key).decode())
    for _ in range(rounds(100, 5000)):
        mangled = bytearray(whole)
        mangled[generator.randrange(len(whole))] = generator.randrange(256)
        try:
            assert known_boards.fingerprint_of(bytes(mangled)).startswith("SHA256:")
        except BoardError:
            refusals += 1
    assert refusals > 0


def test_a_screen_gets_the_same_harmless_output_however_it_is_cut():
    generator = seeded("a hostile REPL")
    for _ in range(rounds(100, 3000)):
        data = _noise(generator, 60) + b"."
        cut, made_safe = generator.randrange(len(data)), ScreenFilter()
        shown = made_safe(data[:cut]) + made_safe(data[cut:])
        assert shown == ScreenFilter()(data)
        assert _is_harmless(re.sub(r"\x1b\[[0-9;]*[A-DGHJKm]|[\a\b\r]", "", shown.decode()))
