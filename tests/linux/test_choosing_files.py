"""Which files of the packages and of `source` go into the bundle, and under what names."""

import posixpath

import pytest

from lionpy.messages import UserError
from lionpy.system.bundle import pack_bundle
from tests.support.debian_mirror import Link, Script, debian_mirror, signer
from tests.support.linux_images import (
    assembled,
    content_of,
    dynamic_program,
    library,
    linux_app,
)

LIB = "usr/lib/aarch64-linux-gnu"
BASE = {"/rom/tool", f"/{LIB}/ld.so", f"/{LIB}/libgcc_s.so.1"}


def _add_packages(mirror):
    libc = {
        f"{LIB}/ld.so": library("ld-linux-aarch64.so.1"),
        "lib/ld-linux-aarch64.so.1": Link("aarch64-linux-gnu/ld.so"),
        f"{LIB}/libgcc_s.so.1": library("libgcc_s.so.1"),
        f"{LIB}/gconv/UTF-7.so": library("UTF-7.so"),
    }
    mirror.add("libc6", libc)
    words = {
        f"{LIB}/libwords.so.1.2": library("libwords.so.1"),
        f"{LIB}/libwords.so.1": Link("libwords.so.1.2"),
        f"{LIB}/libspare.so.1": library("libspare.so.1"),
        f"{LIB}/libunused.so.1": library("libunused.so.1"),
        "usr/share/words/list": b"words",
    }
    mirror.add("libwords", words, Depends="libc6")
    server = {
        "usr/sbin/server-all": dynamic_program(needs=("libwords.so.1",)),
        "usr/sbin/server": Link("server-all"),
        "usr/bin/client": dynamic_program(),
        "usr/bin/client2": Link("client"),
        "usr/bin/report": Script(b"#!/usr/bin/env lua5.4\n"),
        "usr/lib/server/plugin.so": library("plugin.so", needs=("libspare.so.1",)),
        "usr/lib/server/broken.so": library("broken.so", needs=("libunused.so.1", "libgone.so")),
        "usr/share/server/modules": Link("../../lib/server"),
        "usr/share/server/manual": Link("../doc/server"),
        "usr/share/server/loop": Link("loop"),
        "usr/share/doc/server/README": b"",
        "usr/share/man/man8/server.8.gz": b"",
        "usr/lib/systemd/system/server.service": b"",
    }
    mirror.add("server", server, Depends="libwords, server-common")
    common = {
        "etc/server/server.conf": b"packaged",
        "etc/server/types": b"types",
        "etc/server/conf.d": None,
        "etc/server/log": Link("/var/log/server/current"),
        "usr/share/server/pages/café one.html": b"page",
        "var/lib/server/state": b"state" * 20_000,
        "var/run/server": None,
    }
    mirror.add("server-common", common, Source="server")
    mirror.publish()


@pytest.fixture(scope="module")
def mirror(tmp_path_factory):
    """It yields the lock files so far, by their lists, which saves asking apt again."""
    with (
        signer(tmp_path_factory.mktemp("key")) as key,
        debian_mirror(key) as made,
        pytest.MonkeyPatch.context() as patch,
    ):
        cache = tmp_path_factory.mktemp("cache")
        for name, value in (made.environment | {"LIONPY_CACHE": cache}).items():
            patch.setenv(name, str(value))
        _add_packages(made)
        made.locks = {}
        yield made


@pytest.fixture
def build(mirror, tmp_path):
    def build(files=None, **keys):
        lock, names = tmp_path / "system.lock", str(keys.get("packages"))
        if names in mirror.locks:
            lock.write_text(mirror.locks[names])
        try:
            return linux_app(tmp_path, files, **keys)
        finally:
            if lock.exists():
                mirror.locks[names] = lock.read_text()

    return build


def files_in(app, top):
    entries = app.files.items()
    found = (name for name, file in entries if isinstance(file, bytes) or file.is_file())
    return {name.removeprefix(top): content_of(app, name) for name in found if name.startswith(top)}


def placed(app):
    return {each.path for each in app.placed}


def test_the_bundle_of_a_package(build):
    app = build(packages=["server"], command=["server", "--save", "", "é"])
    assert content_of(app, "//command") == "/usr/sbin/server-all\0server\0--save\0\0é\0".encode()
    libraries = ("ld.so", "libgcc_s.so.1", "libwords.so.1.2", "libspare.so.1")
    elf_files = {"usr/sbin/server-all", "usr/lib/server/plugin.so"}
    elf_files |= {f"{LIB}/{name}" for name in libraries}
    assert placed(app) == {f"/{path}" for path in elf_files}
    links_in_root = {
        "etc/server/log": b"/var/log/server/current",
        "usr/lib/ld-linux-aarch64.so.1": b"aarch64-linux-gnu/ld.so",
        f"{LIB}/libwords.so.1": b"libwords.so.1.2",
        "usr/sbin/server": b"server-all",
        "usr/share/server/modules": b"../../lib/server",
    }
    assert files_in(app, "//links/") == links_in_root | {
        "bin": b"usr/bin",
        "sbin": b"usr/sbin",
        "lib": b"usr/lib",
        "var/run": b"/run",
        "proc/self/exe": b"/usr/sbin/server-all",
    }
    root = files_in(app, "//root/")
    assert {path: root[path] for path in root.keys() - elf_files} == {
        "etc/server/server.conf": b"packaged",
        "etc/server/types": b"types",
        "usr/share/server/pages/café one.html": b"page",
        **dict.fromkeys(links_in_root, b""),
    }
    assert all(root[each.path[1:]] == each.stand_in for each in app.placed)
    assert list(files_in(app, "//seed/")) == ["var/lib/server/state"]

    folders = {name for name, f in app.files.items() if not isinstance(f, bytes) and f.is_dir()}
    seeded = {f"//seed/{path}" for path in ("tmp", "run/server", "var/tmp", "var/log", "home/app")}
    assert seeded | {"//root/etc/server/conf.d"} < folders
    assert {posixpath.dirname(name) for name in app.files} - {"//"} <= folders
    assert app.source_files == {}


def test_source_lies_over_etc_and_exclude_reaches_packages(build):
    files = {"etc/server/server.conf": "own", "etc/server/log": "a file", "etc/hosts": "own"}
    exclude = ["/usr/share/server/pages", "types", "plugin.so", "libwords*"]
    app = build(files, packages=["server"], command=["server", "/bin/report"], exclude=exclude)
    assert files_in(app, "//root/etc/") == {n[4:]: text.encode() for n, text in files.items()}
    assert "//links/etc/server/log" not in app.files and "etc/hosts" in app.files
    assert not [
        name for name in app.files if "pages" in name or "plugin" in name or "spare" in name
    ]
    assert f"/{LIB}/libwords.so.1.2" in placed(app)  # The program cannot do without it.
    assert "//root/usr/bin/report" in app.files  # An argument names it.


@pytest.mark.parametrize(
    ("keys", "line", "words"),
    [
        ({"command": ["sevrer"]}, 4, 'no program "sevrer".*did you mean "server"'),
        ({"command": ["/usr/bin/server"]}, 4, 'did you mean "server"'),
        ({"command": ["server -D"]}, 4, r'on its own: command = \["server", "-D"\]'),
        ({"command": ["server -v"]}, 4, r'command = \["server", "-v"\]'),
        ({"command": ["zzz"]}, 4, "add the package that has it"),
        ({"command": ["report"]}, 4, r'is a script.*command = \["lua5.4", "/usr/bin/report"\]'),
        ({"command": ["/etc/server/types"]}, 4, "is not an ELF file"),
        ({"command": ["/usr/share/server/loop"]}, 4, "there is no program"),
        ({"command": ["server"], "ramdisk": "64KiB"}, 5, "100,000 bytes on a RAM disk of 65,536"),
    ],
)
def test_refusals(build, keys, line, words):
    with pytest.raises(UserError, match=f"(?s)system.toml:{line}: error: .*{words}"):
        build(packages=["server"], **keys)


def test_the_packages_come_before_source(build):
    files = {"client": assembled("-static")}
    for word, path in (("client", "/usr/bin/client"), ("./client", "/rom/client")):
        assert build(files, packages=["server"], command=[word]).placed[0].path == path


def test_a_program_of_the_users_gets_glibc_but_none_of_its_plugins(build, capfd):
    files = {
        "tool": dynamic_program(),
        "other": dynamic_program(),
        "plugin.so": library("plugin.so"),
        "broken.so": library("broken.so", needs=("libgone.so",)),
    }
    app = build(files, command=["tool"])
    assert placed(app) == BASE | {"/rom/plugin.so"}
    assert content_of(app, "//command") == b"/rom/tool\0tool\0"
    assert [name for name in files if content_of(app, name) == files[name]] == [
        "other",
        "broken.so",
    ]
    assert "cannot open /rom/broken.so: /rom/broken.so needs the library" in capfd.readouterr().err
    assert pack_bundle(app.files) == pack_bundle(build(files, command=["tool"]).files)


@pytest.mark.quick_cases(2)
@pytest.mark.parametrize(
    ("flags", "env", "lacking"),
    [
        ((), {}, 'liba.so, and will not look for it at /rom/lib/liba.so.*PATH = "/rom/lib"'),
        ((), {"LD_LIBRARY_PATH": "/absent:lib"}, None),
        (("-Wl,--disable-new-dtags,-rpath,${ORIGIN}/lib",), {}, None),
        # ld.so(8): a RUNPATH serves only the file's own needs, and an RPATH those of its needs too.
        (("-Wl,--enable-new-dtags,-rpath,$ORIGIN/lib",), {}, "liba.so needs the library libb.so"),
    ],
)
def test_where_libraries_are_looked_for(build, flags, env, lacking):
    files = {
        "tool": dynamic_program(*flags, needs=("liba.so",)),
        "lib/liba.so": library("liba.so", needs=("libb.so",)),
        "lib/libb.so": library("libb.so"),
    }
    if lacking:
        with pytest.raises(UserError, match=f"(?s)system.toml:3: error: .*{lacking}"):
            build(files, command=["./tool"], env=env)
    else:
        app = build(files, command=["./tool"], env=env)
        assert placed(app) == BASE | {"/rom/lib/liba.so", "/rom/lib/libb.so"}


def test_a_missing_library_is_named(build):
    files = {"tool": dynamic_program(needs=("libwords.so.1",))}
    with pytest.raises(
        UserError, match=r"/rom/tool needs the library libwords.so.1, which the app"
    ):
        build(files, command=["./tool"])
    assert f"/{LIB}/libwords.so.1.2" in placed(
        build(files, command=["./tool"], packages=["libwords"])
    )
