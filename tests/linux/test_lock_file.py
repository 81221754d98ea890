"""Resolving, locking and downloading packages, against a mirror on loopback."""

import hashlib
import shutil
import tarfile
import tomllib

import pytest

from lionpy.build.debian.installing import install
from lionpy.build.debian.lock import read_lock
from lionpy.build.targets import system_for_target
from lionpy.messages import UserError
from lionpy.system.targets import Request
from tests.support.debian_mirror import Link, Script, debian_mirror, signer
from tests.support.harness import write_files
from tests.support.in_process import lionpy_here
from tests.support.linux_images import assembled, content_of, linux_app, linux_table
from tests.support.seeds import seeded
from tests.support.tiers import rounds


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    with signer(tmp_path_factory.mktemp("key")) as made:
        yield made


@pytest.fixture
def mirror(key, tmp_path, monkeypatch):
    with debian_mirror(key) as made:
        for name, value in (made.environment | {"LIONPY_CACHE": tmp_path / "the cache"}).items():
            monkeypatch.setenv(name, str(value))
        files = {"usr/bin/tool": assembled("-static")}
        made.tool = made.add("tool", files, Depends="tool-data, base", Recommends="extra")
        made.add("tool-data", {"usr/share/tool/words": b"old"}, Source="tool (0.9)")
        made.add("base", {})
        made.add("extra", {}, Conflicts="rival")
        made.add("rival", {})
        made.publish()
        yield made


def build(folder, *packages):
    return linux_app(folder, packages=list(packages or ["tool"]), command=["tool"])


def locked(folder):
    listed = tomllib.loads((folder / "system.lock").read_text())["apps"]["tool"]["packages"]
    return {each["name"]: each for each in listed}


def test_the_lock_records_the_closure_and_then_stands_for_apt(mirror, tmp_path, monkeypatch):
    keys = {"packages": ["tool"], "command": ["tool"], "exclude": ["the cache", "bin"]}
    write_files(tmp_path, {"system.toml": linux_table(source=".", **keys)})
    system_for_target(tmp_path, Request(None))
    text = (tmp_path / "system.lock").read_text()
    assert list(locked(tmp_path)) == ["base", "tool", "tool-data"] and "127.0.0.1" not in text
    deb = mirror.files[mirror.tool]
    facts = f'size = {len(deb)}, path = "pool/main/tool_1.0_arm64.deb"'
    assert f'date = 2025-08-09, {facts}, sha256 = "{hashlib.sha256(deb).hexdigest()}" }},\n' in text

    # A checkout on another machine, with other endings of lines, an empty cache and no apt.
    (tmp_path / "system.lock").write_text("\ufeff" + text, newline="\r\n")
    shutil.rmtree(tmp_path / "the cache")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/ar").symlink_to(shutil.which("ar"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    mirror.asked.clear()
    [app] = system_for_target(tmp_path, Request(None)).apps
    assert content_of(app, "//root/usr/share/tool/words") == b"old"
    assert "system.toml" in app.files and "system.lock" not in app.files
    assert len(mirror.asked) == 3 and all(path.endswith(".deb") for path in mirror.asked)
    system_for_target(tmp_path, Request(None))
    assert len(mirror.asked) == 3


@pytest.mark.long
def test_versions_move_only_when_asked(mirror, tmp_path, capfd):
    first, before = build(tmp_path), locked(tmp_path)
    files = {"usr/share/tool/words": b"mended"}
    mirror.add("tool-data", files, "1.0+deb13u1", "trixie-security", Source="tool")
    mirror.publish(day=3)
    assert build(tmp_path).package_hashes == first.package_hashes

    lionpy_here("lock", tmp_path)
    assert "tool: tool-data 1.0 -> 1.0+deb13u1\n" in capfd.readouterr().err
    after = locked(tmp_path)
    assert [name for name in after if after[name] != before[name]] == ["tool-data"]
    mended = build(tmp_path)
    assert content_of(mended, "//root/usr/share/tool/words") == b"mended"
    assert mended.package_hashes != first.package_hashes

    build(tmp_path, "tool", "extra")
    assert 'packages of app "tool" have changed' in capfd.readouterr().err
    assert locked(tmp_path) == after | {"extra": locked(tmp_path)["extra"]}


@pytest.mark.long
def test_a_package_that_left_the_pool_comes_from_a_snapshot(mirror, tmp_path):
    deb = mirror.files.pop(mirror.tool)
    with pytest.raises(UserError, match=r"could not download tool_1.0_arm64.deb"):
        build(tmp_path)
    mirror.files["/snapshot/archive/debian/20250810T000000Z/pool/main/tool_1.0_arm64.deb"] = deb
    assert "//root/usr/bin/tool" in build(tmp_path).files


def test_an_altered_package_is_refused(mirror, tmp_path):
    deb = mirror.files[mirror.tool]
    mirror.files[mirror.tool] = deb.replace(b"100644", b"100755")
    with pytest.raises(UserError, match=r"tool_1.0_arm64.deb has SHA-256 .* it was not used"):
        build(tmp_path)
    mirror.files[mirror.tool] = deb
    assert "//root/usr/bin/tool" in build(tmp_path).files


@pytest.mark.quick_cases(1)
@pytest.mark.parametrize("fault", ["release", "index", "unsigned", "other key", "security"])
def test_an_index_that_debian_did_not_sign_is_refused(mirror, tmp_path, tmp_path_factory, fault):
    top, files = "/debian/dists/trixie", mirror.files
    if fault == "other key":
        with signer(tmp_path_factory.mktemp("key")) as other:
            mirror.publish(suites=["trixie"], key=other)
    elif fault == "unsigned":
        signed = files.pop(f"{top}/InRelease")
        files[f"{top}/Release"] = signed.partition(b"\n\n")[2].partition(b"-----")[0]
    else:
        path, old, new = {
            "release": (f"{top}/InRelease", b"2025", b"2024"),
            "security": ("/debian-security/dists/trixie-security/InRelease", b"2025", b"2024"),
            "index": (f"{top}/main/binary-arm64/Packages", b"Recommends", b"Recommendz"),
        }[fault]
        files[path] = files[path].replace(old, new)
    with pytest.raises(UserError, match="apt could not get and verify Debian's index"):
        build(tmp_path)
    assert not (tmp_path / "system.lock").exists()
    assert not any(path.endswith(".deb") for path in mirror.asked)


@pytest.mark.long
def test_a_mirror_with_no_security_archive_is_warned_of(mirror, tmp_path, capfd):
    del mirror.files["/debian-security/dists/trixie-security/InRelease"]
    build(tmp_path)
    assert "debian-security has no trixie-security" in capfd.readouterr().err


@pytest.mark.long
def test_a_list_that_cannot_be_had_leaves_the_lock_alone(mirror, tmp_path):
    build(tmp_path)
    before = locked(tmp_path)
    for packages, words in (
        (["tol"], 'no package "tol" for arm64.*did you mean "tool"'),
        (["tool", "base-"], 'no package "base-"'),
        (["extra", "rival"], "cannot install these together.*Conflicts: rival"),
    ):
        with pytest.raises(UserError, match=f"(?s)system.toml:3: error: .*{words}"):
            build(tmp_path, *packages)
    assert locked(tmp_path) == before


@pytest.mark.long
def test_a_damaged_lock_is_refused_until_it_is_written_again(mirror, tmp_path):
    build(tmp_path)
    path = tmp_path / "system.lock"
    text = path.read_text()
    tool_line = next(line for line in text.splitlines(True) if 'name = "tool",' in line)
    for damaged, words in (
        ("", "format is missing"),
        (text[:-40], "not valid TOML"),
        (f"<<<<<<< HEAD\n{text}", "not valid TOML"),
        (text.replace("pool/main/", "pool/../../"), r"packages\.0\.path is not valid"),
        (text.replace('sha256 = "', 'sha256 = "../'), "sha256 is not valid"),
        (text.replace("2025-08-09", "9999-12-31"), "date is not valid"),
        (text.replace(tool_line, ""), '0 lines for "tool"'),
        (text.replace(tool_line, tool_line * 2), '2 lines for "tool"'),
    ):
        path.write_text(damaged)
        with pytest.raises(UserError, match=f"(?s)system.lock is damaged: .*{words}.*lionpy lock"):
            build(tmp_path)
        assert path.read_text() == damaged
    lionpy_here("lock", tmp_path)
    assert path.read_text() == text

    generator, refused = seeded("lock"), 0
    for _ in range(rounds(100, 3000)):
        data = bytearray(text.encode())
        data[generator.randrange(len(data))] = generator.randrange(256)
        path.write_bytes(data)
        try:
            read_lock(path)
        except UserError:
            refused += 1
    assert refused

    path.write_text(text.replace("format = 1", "format = 2"))
    with pytest.raises(UserError, match="a later release"):
        lionpy_here("lock", tmp_path)


@pytest.mark.long
def test_a_package_reaches_nothing_on_this_machine(mirror, tmp_path):
    outside = write_files(tmp_path / "outside", {"secret": "of this machine"})
    script = Script(f"#!/bin/sh\ntouch '{outside}/ran'\n".encode())
    files = {
        "usr/bin/tool": assembled("-static"),
        "etc/door": Link(str(outside)),
        "etc/door/planted": b"planted",
        "etc/peek": Link(f"../../../../../..{outside}/secret"),
    }
    mirror.add("sly", files, scripts={"preinst": script, "postinst": script})
    mirror.add("climber", {f"../../../../../../..{outside}/planted": b"planted"})
    mirror.add("thief", {"etc/peek": Link(f"{outside}/secret", tarfile.LNKTYPE)})
    mirror.publish()
    app = build(tmp_path, "sly")
    contents = [
        content_of(app, n) for n, f in app.files.items() if isinstance(f, bytes) or f.is_file()
    ]
    assert b"of this machine" not in contents
    install(read_lock(tmp_path / "system.lock")["tool"].packages, tmp_path / "top")
    assert (tmp_path / "top/etc/door/planted").resolve().is_relative_to(tmp_path / "top")
    assert not (tmp_path / "top/etc/peek").exists()
    for name, words in (("climber", "leads upward"), ("thief", "hard link")):
        with pytest.raises(UserError, match=f"could not unpack {name}.*{words}"):
            build(tmp_path, name)
    assert [path.name for path in outside.iterdir()] == ["secret"]
