"""A built image: the same from the same input, never stale to a browser, and within its board."""

import contextlib
import gzip
import os
import random
import re
import shutil
import struct
import sys
from http.client import HTTPConnection

import pytest

from lionpy.build.sdk import board_folder, find_sdk
from lionpy.messages import UserError
from lionpy.places import cache
from lionpy.system.board_file import board_names, load_board
from lionpy.system.bundle import release_time_s
from tests.support.harness import PATIENCE_S, ROOT, Run, lionpy, write_files
from tests.support.kernels import sdk_for

SYSTEM = """
    [apps.web]
    source = "web"
    dependencies = ["util.py"]
    gzip = ["."]
    shared = { data = "/data" }
    [shared.data]
    source = "data"
"""
WITH_C = """
    [apps.native]
    source = "web"
    native = ["checksum"]
    [apps.c]
    source = "c"
    language = "c"
    [drivers.rtc]
    source = "drivers"
"""
FILES = {
    "web/main.py": "import util",
    "web/page.html": "<p>" * 1000,
    "util.py": "X = 1.5",
    "data/a.txt": "a",
    "c/main.c": "#include <stdio.h>\nint main(void) { return puts(__FILE__); }",
}


def test_the_same_input_gives_the_same_bytes(kernel, tmp_path):
    has_c = "--sanitize" not in kernel  # ASan writes each source's whole path into its program.
    files = FILES | {"system.toml": SYSTEM + WITH_C * has_c}
    outputs = []
    for name, time_s, umask, zone in (("a", 10**9, 0o22, "UTC"), ("b é, $x: y", 5, 0o77, "JST-9")):
        folder = write_files(shutil.copytree(ROOT / "apps/native", tmp_path / name), files)
        for path in (folder, *folder.rglob("*")):
            path.chmod(0o777 & ~umask)
            os.utime(path, (time_s, time_s))
        out = tmp_path / f"{name} out"
        done = lionpy("build", folder, "--out", out, *kernel, umask=umask, env={"TZ": zone})
        assert done.returncode == 0
        outputs.append({path.name: path.read_bytes() for path in out.iterdir()})
    assert len(outputs[0]) > 10
    assert [name for name, data in outputs[0].items() if data != outputs[1][name]] == []
    # So neither another cache nor another installation can change them.
    checked = {n: data for n, data in outputs[0].items() if has_c or not n.endswith(".elf")}
    for place in (ROOT, cache(), tmp_path, find_sdk() or ROOT):
        assert [name for name, data in checked.items() if bytes(place) in data] == []


# `lionpy run`, but of what `build` and `deploy` make.
RUN_RELEASE = """
import sys
from lionpy import cli
from lionpy.commands import general
request = general._request
general._request = lambda options: request(options)._replace(release=True)
del sys.argv[0]
sys.exit(cli.main())
"""
SITE_SYSTEM = """
    [apps.web]
    source = "web"
    network = { forward = ["0:80", "0:81"] }
    shared = { data = "/data" }
    gzip = ["."]
    [shared.data]
    source = "data"
"""
SERVES = """
    import asyncio, os, lions.http

    async def main():
        servers = lions.http.Server(static="/data", port=81), lions.http.Server(static="/rom")
        print(os.stat("/rom/main.py")[8], os.stat("/data/page.txt")[8])
        await servers[0].wait_closed()

    asyncio.run(main())
"""


def get(port, path, headers=None):
    with contextlib.closing(HTTPConnection("127.0.0.1", port, timeout=PATIENCE_S)) as connection:
        connection.request("GET", path, headers=headers or {})
        reply = connection.getresponse()
        return reply.status, reply.headers, reply.read()


def test_a_changed_file_is_never_taken_for_the_old_one(kernel, tmp_path):
    files = {"system.toml": SITE_SYSTEM, "web/main.py": SERVES, "web/same.txt": "same" * 500}
    write_files(tmp_path, files | {"web/page.txt.gz": gzip.compress(b"old")})
    options = {"prefix": [sys.executable, "-c", RUN_RELEASE]}
    options["env"] = os.environ | {"SOURCE_DATE_EPOCH": "1700000000"}
    places = [(80, "/page.txt"), (81, "/page.txt"), (80, "/same.txt")]
    zipped = {"Accept-Encoding": "gzip"}

    write_files(tmp_path, {"web/page.txt": "old", "data/page.txt": "old"})
    with Run("run", tmp_path, *kernel, **options) as run:
        run.console.expect("1700000000 1700000000")
        before = [get(run.port(port), path, zipped)[1] for port, path in places]
    assert [each["Content-Encoding"] for each in before] == ["gzip", None, "gzip"]
    assert {each["Last-Modified"] for each in before} == {"Tue, 14 Nov 2023 22:13:20 GMT"}

    write_files(tmp_path, {"web/page.txt": "new", "data/page.txt": "new"})
    with Run("run", tmp_path, *kernel, **options) as run:
        for (port, path), old in zip(places, before, strict=True):
            by_tag = get(run.port(port), path, zipped | {"If-None-Match": old["ETag"]})
            assert by_tag[::2] == ((304, b"") if path == "/same.txt" else (200, b"new"))
            assert get(run.port(port), path, {"If-Modified-Since": old["Last-Modified"]})[0] == 200


@pytest.mark.parametrize("text", ["soon", "-1", "1.5", "4294967296", "٣"])
def test_a_bad_source_date_epoch(monkeypatch, text):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", text)
    with pytest.raises(UserError, match="seconds since 1970"):
        release_time_s()


def test_a_build_warns_of_a_file_that_does_not_compile(kernel, tmp_path):
    write_files(tmp_path, {"app/main.py": "", "app/unused.py": "\nprint 'old'"})
    done = lionpy("build", "app", "--out", "out", *kernel, cwd=tmp_path)
    assert done.returncode == 0
    assert "warning: app/unused.py:2: SyntaxError" in done.stderr


def test_an_image_that_is_too_big_is_refused_with_its_sizes(kernel, tmp_path):
    def build(data):
        write_files(tmp_path, {"app/main.py": "", "app/data": data})
        return lionpy(
            "build", "app", "--out", "out", *kernel, "--board", "imx8mp_evk", cwd=tmp_path
        )

    # Only Microkit's tool can tell that the smaller is too big.
    for size in (14, 12.5) if kernel[1] == "sel4" else (14,):
        done = build(random.Random(1).randbytes(int(size * 2**20)))
        assert done.returncode == 2
        assert "too big for imx8mp_evk, which has 16.0 MiB" in done.stderr
        assert f"(main.bundle {size:.1f} MiB" in done.stderr
    assert not (tmp_path / "out").exists()
    assert build(bytes(14 * 2**20)).returncode == 0


@pytest.mark.only_kernel("sel4")
def test_too_many_interpreters_for_an_image_are_not_blamed_on_files(kernel, tmp_path):
    system = "".join(f'[apps.app{number}]\nsource = "."\n' for number in range(8))
    write_files(tmp_path, {"app/main.py": "", "app/system.toml": system})
    done = lionpy("build", "app", "--out", "out", *kernel, "--board", "imx8mp_evk", cwd=tmp_path)
    assert done.returncode == 2 and "each of the 8 apps in Python" in done.stderr
    assert "files" not in done.stderr


def test_a_system_that_needs_too_much_memory_is_refused_with_its_sizes(kernel, tmp_path):
    apps = "".join(f'[apps.a{n}]\nsource = "."\nramdisk = "256MiB"\n' for n in range(6))
    write_files(tmp_path, {"system.toml": apps, "main.py": ""})
    done = lionpy("run", tmp_path, *kernel, "--board", "qemu_virt_aarch64")
    assert done.returncode == 2
    assert re.search(r"has 1,536.0 MiB of memory: .* needs 1,6.*a0.ramdisk 256.0 MiB", done.stderr)


@pytest.mark.parametrize("name", board_names())
def test_each_board_knows_where_the_sdk_loads_things(name):
    sdk = sdk_for(name)

    def first_address(program):
        elf = (board_folder(sdk, name) / f"elf/{program}.elf").read_bytes()
        table, size, count = struct.unpack_from("<32xQ14xHH", elf)
        rows = (struct.unpack_from("<I20xQ", elf, table + n * size) for n in range(count))
        return min(address for kind, address in rows if kind == 1)

    memory = load_board(name).memory
    assert memory.kernel_address == first_address("sel4")
    assert memory.loader_address == first_address("loader")
