"""What `lionpy keygen` and `lionpy deploy` settle with no board, and how [updates] is wired."""

import hashlib
import socket
import stat
import threading

import pytest

from lionpy.build.targets import system_for_target
from lionpy.card.boot_key import beside, load_boot_key
from lionpy.cli import parse_arguments
from lionpy.commands.deploy.keygen import turn_updates_on
from lionpy.commands.deploy.keys import load_key, make_key
from lionpy.commands.deploy.sending import Address, NoAnswerError, parse_boards, send_update
from lionpy.disk.commands import create_quietly
from lionpy.image.description import write_description
from lionpy.messages import UserError
from lionpy.system.system_file import read_system_file
from lionpy.system.targets import Request
from lionpy.system.update_checks import without_updates
from lionpy.wiring import wire_system
from lionpy.wiring.fixed import Fixed, fixed_digests
from tests.support.harness import lionpy, write_files
from tests.support.images import tool
from tests.support.updates import Project

APP = '[apps.web]\nsource = "web"\nnetwork = true\n'


def wired(system):
    return wire_system(system, "sel4", crlf=False)


def test_keygen_makes_one_private_key_and_overwrites_nothing(tmp_path):
    toml = b'\xef\xbb\xbf[apps.web]\r\nsource = "."\r\ndisk = { mount = "/data" }'
    folder = write_files(tmp_path / "caf\u00e9 app", {"system.toml": toml, "main.py": ""})
    home = {"XDG_CONFIG_HOME": str(tmp_path)}
    assert lionpy("keygen", folder, env=home).returncode == 0
    (path,) = tmp_path.glob("lionpy/keys/*")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    updates = read_system_file(folder / "system.toml", None).updates
    assert load_key(path, updates.key) and (updates.system, updates.disk.device) == ("cafe-app", 2)
    before = path.read_bytes(), (folder / "system.toml").read_bytes()
    assert "has a key already" in lionpy("keygen", folder, env=home).stderr
    with pytest.raises(UserError, match="never overwritten"):
        make_key(path)
    assert "never overwritten" in lionpy("deploy", folder, "--out", path, env=home).stderr
    assert (path.read_bytes(), (folder / "system.toml").read_bytes()) == before
    with pytest.raises(UserError, match="not the private half"):
        load_key(make_key(tmp_path / "other")[1], updates.key)


@pytest.mark.long  # It boots the default kernel, which with no SDK is a further build.
def test_the_private_key_reaches_no_image_update_or_disk(tmp_path):
    apps = '[shared.all]\nsource = "."\n' + APP + 'shared = { all = "/all" }\ngzip = ["."]\n'
    project = Project.make(tmp_path, apps)
    key = project.key_path.read_text()
    copies = {"web/secret.key": key, "web/lib/notes.txt": ("x" * 2000 + key).replace("\n", "\r\n")}
    write_files(project.folder, copies | {"web/k.py": f'KEY = """{key}"""', "web/kept.txt": "kept"})
    write_files(project.folder, {"web/wide.txt": key.encode("utf-16")})
    (image := tmp_path / "image").mkdir()
    write_description(wired(system_for_target(project.folder, Request(None))), image)
    out = ["--key", project.folder / "web/secret.key", "--out", image / "update"]
    assert lionpy("deploy", project.folder, *out).returncode == 0
    built = b"".join(path.read_bytes() for path in image.iterdir())
    assert b"kept.txt" in built and b"notes.txt" not in built and b"wide.txt" not in built
    assert key.split("\n")[2].encode() not in built
    create_quietly(tmp_path / "disk", str(write_files(tmp_path / "files", copies)), None)
    listing = tool("mdir", "-i", tmp_path / "disk", "-/", "-b", "::")
    assert "lib" in listing and "secret" not in listing and "notes" not in listing


@pytest.mark.parametrize(
    ("app", "updates", "complaint"),
    [
        ('disk = { mount = "/d" }', "", "could reach the blocks"),
        ("disk = { partition = 1 }", "", "could reach the blocks"),
        ("disk = { readonly = true }", "disk = { partition = 2 }", "could reach the blocks"),
        ('disk = { partition = "whole" }', "disk = { partition = 2 }", "could reach the blocks"),
        ("disk = { partition = 2 }", "disk = { partition = 2 }", "could reach the blocks"),
        ("", 'disk = { partition = "auto" }', "could be any partition"),
        ("", "disk = { device = 9 }", "has no disk 9"),
        ("", 'apps = ["wob"]', 'did you mean "web"'),
        ("", "apps = []", "no app in Python"),
        ("", "setle = 1", 'did you mean "settle"'),
        ('[apps.updater]\nsource = "web"', "", "is a part of the system"),
        (
            '[apps.b]\nsource = "web"\nnetwork = { ip = "10.0.0.5" }',
            'network = { ip = "10.0.0.5" }',
            "already used by apps.b",
        ),
    ],
)
def test_a_system_file_is_refused(tmp_path, app, updates, complaint):
    with pytest.raises(UserError, match=rf"(?s)system.toml:\d+: .*{complaint}"):
        Project.make(tmp_path, APP + app, updates)


def test_an_app_that_no_update_could_hold_is_refused(tmp_path):
    project = Project.make(tmp_path, APP, 'size = "64KiB"', {"web/large": bytes(65536)})
    with pytest.raises(UserError, match="updates only 64KiB"):
        wired(project.system())


def test_a_disk_inside_an_app_and_a_main_that_cannot_start_are_refused(tmp_path):
    project = Project.make(tmp_path, APP, files={"web/main.py": "\ndef ("})
    image = project.folder / "web/board.img"
    assert 'a file of app "web"' in lionpy("run", project.folder, "--disk", image).stderr
    done = lionpy("deploy", project.folder, "--key", project.key_path, "--out", tmp_path / "out")
    assert done.returncode == 2 and "nothing was sent" in done.stderr
    assert not image.exists() and not (tmp_path / "out").exists()


def test_only_the_updater_can_write_a_bundle_or_reach_its_partition(tmp_path):
    other = '[apps.other]\nsource = "web"\n'
    system = Project.make(tmp_path, APP + other, 'apps = ["web"]').system()
    graph = wired(system)

    def mappers(region):
        return {d.name: m.writable for d in graph.domains if (m := d.mapping_of(region))}

    named = {region.name: mappers(region) for region in graph.regions}
    assert named["web.running_bundle"] == {"web": False, "updater": True}
    assert named["web.bundle"] == {"updater": False}
    assert set(named["updater.disk0.requests"]) == {"updater", "block1_virt"}
    children = graph.supervisor.config["children"]
    assert [child["name"] for child in children if child["updater"]] == [b"web"]
    plain = {domain.name for domain in wired(without_updates(system)).domains}
    assert not any("update" in name or "block" in name for name in plain)


@pytest.mark.parametrize(
    ("old", "new", "differs"),
    [
        ("network = true", '# Note\nnetwork = { forward = ["1:1"] }\nheap = "16MiB"', 0),
        ("network = true", "network = false", Fixed.SETTINGS | Fixed.ADDRESSES),
        ("network = true", 'network = true\nrestart = "always"', Fixed.SETTINGS),
        ("network = true", 'network = { ip = "10.0.0.5" }', Fixed.ADDRESSES),
        ("return 1", "return 2", Fixed.NATIVE),
        ("starting", "beginning", 0),
    ],
)
def test_what_an_update_cannot_carry_is_noticed(tmp_path, old, new, differs):
    in_c = '[apps.native]\nsource = "c"\nlanguage = "c"\n'
    project = Project.make(tmp_path, APP + in_c, files={"c/main.c": "int main() { return 1; }"})
    for name in ("system.toml", "c/main.c", "web/main.py"):
        (project.folder / name).write_text((project.folder / name).read_text().replace(old, new))
    now = fixed_digests(project.system())
    changed = [now[at : at + 8] != project.fixed[at : at + 8] for at in range(0, 32, 8)]
    assert sum(part for part, flag in zip(Fixed, changed, strict=True) if flag) == differs


def test_deploy_needs_updates_turned_on(tmp_path):
    write_files(tmp_path, {"system.toml": APP, "web/main.py": ""})
    done = lionpy("deploy", tmp_path, "--out", tmp_path / "update")
    assert done.returncode == 2 and "has no [updates]; `lionpy keygen" in done.stderr


@pytest.mark.parametrize("words", ["x --image a b", "--image x a b", "x a --image b"])
def test_an_option_may_stand_among_the_boards(words):
    options = parse_arguments(["deploy", *words.split()])
    assert (str(options.target), options.boards, options.image) == ("x", ["a", "b"], True)
    with pytest.raises(SystemExit):
        parse_arguments(["deploy", *words.split(), "--imagine"])


@pytest.mark.long  # An RSA key takes seconds to make.
def test_a_new_key_changes_only_its_line_and_overwrites_nothing(tmp_path):
    toml = b'\xef\xbb\xbf[apps.web]\r\nsource = "."\r\n'
    folder = write_files(tmp_path / "site", {"system.toml": toml, "main.py": ""})
    path, home = folder / "system.toml", {"XDG_CONFIG_HOME": str(tmp_path)}
    assert "no key to replace" in lionpy("keygen", folder, "--replace", env=home).stderr
    old_key = Project.make(tmp_path, APP).key_path
    assert lionpy("keygen", folder, env=home).returncode == 0
    before, old = path.read_bytes(), read_system_file(path, None).updates.key
    assert "exists" in lionpy("keygen", folder, "--replace", "--out", old_key, env=home).stderr
    assert lionpy("keygen", folder, "--replace", env=home).returncode == 0
    new = read_system_file(path, None).updates.key
    lines = zip(before.split(b"\r\n"), path.read_bytes().split(b"\r\n"), strict=True)
    assert [line[:6] for line, now in lines if line != now] == [b"key = "]
    (update,) = (each.read_bytes() for each in tmp_path.glob("lionpy/keys/*.update"))
    assert (update[24:32], update[64:128]) == (hashlib.sha256(old).digest()[:8], new)
    moved = tmp_path / "moved"  # The boot key follows, since `--key` stands for both.
    assert lionpy("keygen", folder, "--replace", "--key", moved, env=home).returncode == 0
    assert load_boot_key(beside(moved), read_system_file(path, None).file.card.boot_key)
    assert stat.S_IMODE(beside(moved).stat().st_mode) == 0o600


@pytest.mark.parametrize(
    "start", ["", "[updates] # mine\r\nsettle = 9\r\n", "[updates]\r\ndisk.partition = 3\r\n"]
)
def test_keygen_completes_a_table_that_has_no_key(tmp_path, start):
    pull = '[updates.pull]\r\nurl = "https://example.test/"'
    toml = f'\ufeff{start}[apps.web]\r\nsource = "."\r\nrollback = true\r\n{pull}'.encode()
    path = write_files(tmp_path / "cold", {"system.toml": toml, "main.py": ""}) / "system.toml"
    with pytest.raises(UserError, match=f"run `lionpy keygen {path.parent}`"):
        read_system_file(path, None)
    turn_updates_on(path, tmp_path / "key")
    updates = read_system_file(path, None).updates
    assert load_key(tmp_path / "key", updates.key) and updates.pull.url == "https://example.test/"
    assert (updates.settle == 9, updates.disk.partition == 3) == ("9" in start, "3" in start)
    assert b"\n" not in path.read_bytes().replace(b"\r\n", b"")


def test_keygen_makes_no_key_for_a_table_that_it_cannot_add_to(tmp_path):
    write_files(tmp_path, {"system.toml": "updates = { settle = 9 }\n" + APP, "web/main.py": ""})
    done = lionpy("keygen", tmp_path, "--key", tmp_path / "key")
    assert "under a line [updates]" in done.stderr and not (tmp_path / "key").exists()


def test_rollback_is_granted_only_where_it_can_work(tmp_path):
    write_files(tmp_path, {"system.toml": APP + "rollback = true", "web/main.py": ""})
    with pytest.raises(UserError, match=r"(?s)system.toml:4: .*no \[updates\]"):
        read_system_file(tmp_path / "system.toml", None)


def test_boards_are_named_by_host_and_port():
    assert parse_boards(["a.lan", "b:1", "a.lan:7100"]) == [("a.lan", 7100), ("b", 1)]
    for wrong in ("b:0", "b:65536", "http://b", ""):
        with pytest.raises(UserError, match="not the address of a board"):
            parse_boards([wrong])


@pytest.mark.parametrize(
    ("reply", "complaint"),
    [
        (b"", "no answer: .*is that its port for updates"),
        (b"HTTP/1.1 400".ljust(128), "not a board's"),
    ],
)
def test_a_port_that_is_no_board_is_a_failure(reply, complaint):
    with socket.create_server(("127.0.0.1", 0)) as listener:

        def answer():
            with listener.accept()[0] as peer:
                peer.recv(224, socket.MSG_WAITALL)
                peer.sendall(reply)

        threading.Thread(target=answer).start()
        with pytest.raises(NoAnswerError, match=complaint):
            send_update(Address(*listener.getsockname()), bytes(300), lambda: None)
