"""The keys of a program for Linux, and what the rest of the tool makes of such an app."""

import subprocess
import sys

import pytest

from lionpy.build.targets import system_for_target
from lionpy.card.secrets import refuse_secrets
from lionpy.cli import parse_arguments
from lionpy.messages import UserError
from lionpy.system.linux_apps import HEADER
from lionpy.system.program import Language, Library
from lionpy.system.system_file import read_system_file
from lionpy.system.targets import Request, read_target
from lionpy.system.values import MIB
from lionpy.wiring import wire_system
from lionpy.wiring.fixed import Fixed, fixed_digests, split_digests
from tests.support.harness import write_files
from tests.support.in_process import lionpy_here
from tests.support.linux_images import assembled, content_of, linux_app, linux_system, linux_table
from tests.support.updates import Project

LUA = linux_table(packages=["lua5.4"], command=["lua5.4"])
OWN = linux_table(source="own", command=["./tool"])
IN_C = '[apps.web]\nsource = "web"\nlanguage = "c"\n'
IN_PYTHON = '[apps.web]\nsource = "web"\n'


@pytest.fixture
def read(tmp_path):
    def read(text):
        write_files(tmp_path, {"system.toml": text, "web/main.py": "", "web/main.c": ""})
        return read_system_file(tmp_path / "system.toml", None)

    return read


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (IN_PYTHON + 'packages = ["lua5.4"]', 3, 'cannot use packages.*set language = "linux"'),
        (IN_C + 'command = ["a"]', 4, "in C cannot use command"),
        (IN_C + "timezones = true", 4, "in C cannot use timezones"),
        (IN_PYTHON + "trace = true", 3, "in Python cannot use trace"),
        ('[apps.web]\nlanguage = "c"', 1, '"apps.web.source" is missing'),
        (LUA + 'native = ["web"]', 5, "for Linux cannot use native"),
        (LUA + "sqlite = true", 5, "for Linux cannot use sqlite"),
        (LUA + 'source = "wbe"', 5, 'no folder "wbe"'),
        (linux_table(packages=["lua5.4"]), 1, "has no command"),
        (linux_table(packages=["lua5.4"], command=[""]), 4, "has no command"),
        (linux_table(packages=["lua5.4"], command="lua5.4 -v"), 4, "a list in .brackets"),
        (linux_table(packages=["lua5.4"], command=["a", "\0"]), 4, "NUL"),
        (linux_table(command=["lua5.4"]), 1, "nowhere to find its command"),
        *(
            (linux_table(packages=["lua5.4", name], command=["a"]), 3, "not the name of a Debian")
            for name in ("-oDebug=1", "lua5.4=5.4.7", "lua*", "?essential", "a b", "Lua", "../a")
        ),
        ('board = "qemu_virt_riscv64"\n' + LUA, 3, "on arm64, and qemu_virt_riscv64 is riscv64"),
        (LUA + '[apps.tool.boards.imx8mp_evk]\npackages = ["sash"]', 5, "same packages"),
    ],
)
def test_a_misuse_is_refused_with_its_line(read, text, line, words):
    with pytest.raises(UserError, match=rf"(?s)system.toml:{line}: error: .*{words}"):
        read(text)


def test_memory_and_program(read):
    text = LUA + linux_table("set", packages=["sash"], command=["sash"], source="web", heap="1MiB")
    system = read(text + IN_PYTHON)
    graph = wire_system(system, "sel4", crlf=False)
    tool, with_source, web = (graph.named(name) for name in ("tool", "set", "web"))
    assert [each.config["heap"]["bytes"] // MIB for each in (tool, with_source, web)] == [64, 1, 16]
    assert [app.settings.ramdisk // MIB for app in system.apps] == [8, 8, 1]
    assert tool.config["stack"]["bytes"] == 2 * MIB
    assert tool.config["c_heap"]["bytes"] == web.config["c_heap"]["bytes"] + 2 * MIB
    assert (tool.config["folder"], with_source.config["folder"]) == (b"/", b"/rom")
    assert tool.program == with_source.program and tool.program.language == Language.LINUX
    restart = graph.supervisor.config["children"][graph.children.index(tool)]["entries"]
    assert restart == [HEADER.number("LINUX_LAYER_ADDRESS")]


def test_tracing_by_key_or_option(read, tmp_path):
    def traced(text, *options):
        read(text)
        request = Request(None, options=parse_arguments(["run", str(tmp_path), *options]))
        graph = wire_system(read_target(tmp_path, request), "sel4", crlf=False)
        return [each.name for each in graph.domains if Library.TRACE in each.program.libraries]

    assert traced(LUA + IN_C) == []
    assert traced(LUA + IN_C + "trace = true") == ["web"]
    assert traced(LUA + IN_C + "[journal]\ndisk = {}", "--trace") == ["tool", "web"]
    assert traced(LUA + IN_PYTHON, "--trace") == ["tool"]
    with pytest.raises(UserError, match="--trace is for apps in C and programs for Linux"):
        traced(IN_PYTHON, "--trace")


@pytest.mark.parametrize(
    ("options", "fix"),
    [(["--kernel", "hosted"], "--kernel sel4"), (["--sanitize"], "--kernel sel4"), ([], "SDK")],
)
def test_the_hosted_kernel_is_refused_before_any_work(read, tmp_path, monkeypatch, options, fix):
    read(LUA)
    monkeypatch.setenv("LIONPY_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("LIONPY_DEBIAN_MIRROR", (tmp_path / "absent").as_uri())
    monkeypatch.delenv("MICROKIT_SDK", raising=False)
    for command in (["run"], ["build", "--out", tmp_path / "out"]):
        with pytest.raises(UserError, match=rf"(?s)toml:2: .*hosted kernel cannot run.*{fix}"):
            lionpy_here(*command, tmp_path, *options)
    assert not {"debian", "build", "sources"} & {path.name for path in tmp_path.glob("cache/*")}


def test_the_lock_is_no_file_of_any_app(read, tmp_path):
    (tmp_path / "system.lock").touch()
    text = 'shared.all.source = "."\n[apps.web]\nsource = "."\nconsole = true\n'
    [app] = read(text).apps
    assert "system.lock" in app.files  # It is the user's own, in a system that has no lock.
    [app] = read(text + '[apps.web.boards.imx8mp_evk]\nlanguage = "linux"\ncommand = ["a"]').apps
    assert "system.lock" not in {*app.files, *app.shared_files["all"]}


def test_the_graph_needs_no_packages(read, tmp_path):
    read(LUA)
    assert "tool (app, priority 100" in lionpy_here("graph", tmp_path)
    assert not (tmp_path / "system.lock").exists()


@pytest.mark.long
def test_other_commands_do_not_import_the_elf_library():
    code = "import sys, lionpy.cli, lionpy.commands.general; sys.exit('elftools' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_python_in_its_source_is_only_data(tmp_path):
    files = {"tool": assembled("-static"), "main.py": "import sqlite3", "system.lock": "kept"}
    system = linux_system(tmp_path, files, command=["./tool"], env={"A": "é b"})
    [app] = system.apps
    assert "//main.py" not in app.files and content_of(app, "system.lock") == b"kept"
    assert content_of(app, "//environment") == "A=é b\0".encode()
    assert wire_system(system, "sel4", crlf=False).named("tool").program.libraries == ()


@pytest.mark.long
def test_time_zones_and_roots_are_files(tmp_path):
    bundle = "/etc/ssl/certs/ca-certificates.crt"
    keys = {"timezones": ["Australia/L*"], "env": {"TZ": "Asia/Tokyo"}, "roots": bundle}
    app = linux_app(tmp_path, {"tool": assembled("-static")}, command=["./tool"], **keys)
    zones = {n.partition("zoneinfo/")[2] for n, f in app.files.items() if "zoneinfo/" in n}
    assert {"Australia/Lindeman", "Asia/Tokyo"} < zones and "Australia/Sydney" not in zones
    assert content_of(app, "//root/usr/share/zoneinfo/Asia/Tokyo").startswith(b"TZif")
    with open(bundle, "rb") as file:
        assert b"".join(content_of(app, f"//root{bundle}").split()) == b"".join(file.read().split())
    assert content_of(app, "//links/usr/lib/ssl/cert.pem") == bundle.encode()


def test_a_card_shares_a_key_in_etc_only_if_told_to(tmp_path):
    key = "-----BEGIN PRIVATE KEY-----\n" + "A" * 64
    files = {"tool": assembled("-static"), "etc/tls/key.pem": key}
    system = linux_system(tmp_path, files, command=["./tool"])
    with pytest.raises(UserError, match=r'shared_keys = \["etc/tls/key.pem"\]'):
        refuse_secrets(system, system.apps[0].files)
    more = '[card]\nshared_keys = ["etc/tls/key.pem"]'
    system = linux_system(tmp_path, files, more, command=["./tool"])
    refuse_secrets(system, system.apps[0].files)


@pytest.mark.long
def test_what_an_update_cannot_carry_is_in_a_digest(tmp_path):
    files = {"own/tool": assembled("-static"), "own/etc/tool.conf": "a"}
    folder = Project.make(tmp_path, IN_PYTHON + OWN, files=files).folder
    text = (folder / "system.toml").read_text()

    def digests(key="", **changed):
        write_files(folder, files | {f"own/{name}": each for name, each in changed.items()})
        (folder / "system.toml").write_text(text.replace(OWN, f"{OWN}{key}\n"))
        return split_digests(fixed_digests(system_for_target(folder, Request(None))))

    first = digests()

    def differing(key="", **changed):
        pairs = zip(Fixed, first, digests(key, **changed), strict=True)
        return [kind for kind, old, new in pairs if old != new]

    assert differing('heap = "64MiB"') == []
    assert differing('heap = "16MiB"') == [Fixed.SETTINGS]
    assert differing('env = { A = "b" }') == [Fixed.NATIVE]
    assert differing(tool=assembled("-static", code="nop")) == [Fixed.NATIVE]
    assert differing(**{"etc/tool.conf": "b"}) == [Fixed.NATIVE]
