"""The program in calls/ must print the same on a board as on this machine's own Linux."""

import difflib
import functools
import json
import socket
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest

from lionpy.build.variant import WARNINGS, compiler
from lionpy.system.board_file import load_board
from tests.support.cross_compiling import compile_for_linux
from tests.support.harness import PATIENCE_S, ROOT, Run, write_files
from tests.support.images import check_and_read, make_image
from tests.support.kernels import options_for, prepare_c_app
from tests.support.nfs_server import Server
from tests.support.seeds import seed_for
from tests.support.skips import missing

FOLDER = Path(__file__).with_name("calls")
SOURCES = sorted(FOLDER.glob("*.c"))
ON_FILES = [
    "files",
    "paths",
    "folders",
    "streams",
    "file_maps",
    "random_calls",
    "threads",
    "ending",
]
SUBJECTS = ["descriptors", "pipes", "event_files", "polling", "epoll", "ipv4", "ipv6", "memory"]
SUBJECTS += ["signals", "clocks", "devices", "process", *ON_FILES]
GRANTS = 'network = true\nheap = "16MiB"\nramdisk = "4MiB"\n'
IN_C = f'language = "c"\nsource = {json.dumps(str(FOLDER), ensure_ascii=False)}\n'


class Outcome(NamedTuple):
    subjects: list
    printed: str
    files: dict


def environment(folder, subjects):
    return {"SEED": str(seed_for("calls")), "FOLDER": str(folder), "SUBJECTS": " ".join(subjects)}


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def has_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


@pytest.fixture(scope="module")
def on_linux(tmp_path_factory):
    program = tmp_path_factory.mktemp("host") / "calls"
    subprocess.run([compiler(), *WARNINGS, *SOURCES, "-lm", "-o", program], check=True)

    def run(subjects):
        work = tmp_path_factory.mktemp("linux")
        printed = subprocess.check_output(
            [program], env=environment(work, subjects), stdin=subprocess.DEVNULL, timeout=PATIENCE_S
        ).decode()
        assert ": needed " not in printed
        return Outcome(subjects, printed, files_in(work))

    return run


@pytest.fixture(scope="module")
def keys_for(tmp_path_factory):
    """The keys that make the program an app: in "c", or as a binary that is linked in that way."""

    @functools.cache
    def keys(form):
        if form == "c":
            return IN_C
        folder = tmp_path_factory.mktemp("binary")
        compile_for_linux(SOURCES[0], folder / "calls", *SOURCES[1:], "-lm", f"-{form}")
        return f'language = "linux"\nsource = "{folder}"\ncommand = ["./calls"]\n'

    return keys


def on_volumes(name, for_c, for_binary):
    binary = pytest.param(for_binary, "static", marks=pytest.mark.only_kernel("sel4"))
    return pytest.mark.parametrize((name, "form"), [*((each, "c") for each in for_c), binary])


def assert_prints(linux, app, keys, *options, folder="/", prefix=()):
    variables = (
        f'env.{name} = "{text}"\n' for name, text in environment(folder, linux.subjects).items()
    )
    write_files(app, {"system.toml": f"[apps.calls]\n{GRANTS}{''.join(variables)}{keys}"})
    with Run("run", app, *options, prefix=prefix) as run:
        printed = run.console.text_at_end()
        status = run.wait()
    lines = (text.splitlines() for text in (linux.printed, printed))
    if differences := list(difflib.unified_diff(*lines, "Linux", "lionpy", lineterm="", n=1)):
        pytest.fail("\n".join(differences[:400]), pytrace=False)
    assert status == 0


def assert_all_as_on_linux(on_linux, app, keys, *options):
    subjects = [each for each in SUBJECTS if each != "ipv6" or has_ipv6()]
    assert_prints(on_linux(subjects), app, keys, *options)
    if subjects != SUBJECTS:
        missing("this machine has no IPv6 to compare with")


def test_an_app_in_c(kernel, on_linux, tmp_path):
    assert_all_as_on_linux(on_linux, tmp_path, IN_C, *kernel)


@pytest.fixture
def risc_v(kernel):
    board = load_board("qemu_virt_riscv64")
    prepare_c_app("sel4", board.name, ROOT / "apps/c-echo")  # Any app has the libraries compiled.
    return options_for(kernel, board)


@pytest.mark.long
@pytest.mark.only_kernel("sel4")
def test_an_app_in_c_on_risc_v(risc_v, on_linux, tmp_path):
    assert_all_as_on_linux(on_linux, tmp_path, IN_C, *risc_v)


@pytest.mark.long
@pytest.mark.only_kernel("sel4")
@pytest.mark.parametrize("form", ["pie", "static"])
def test_a_binary_with_glibc(kernel, on_linux, keys_for, tmp_path, form):
    assert_all_as_on_linux(on_linux, tmp_path, keys_for(form), *kernel)


@pytest.mark.long
@on_volumes("kind", ["fat16", "exfat", "littlefs"], "fat16")
def test_the_files_of_a_disk(kernel, on_linux, keys_for, tmp_path, kind, form):
    linux = on_linux(ON_FILES)
    disk = make_image(tmp_path / "disk.img", kind)
    keys = keys_for(form) + 'disk = { mount = "/data" }'
    assert_prints(linux, tmp_path, keys, *kernel, "--disk", disk, folder="/data")
    found = check_and_read(disk, kind)
    if kind == "exfat":  # Its reader leaves out empty files, and digs up removed ones.
        found = {name: found.get(name, b"") for name in linux.files}
    assert found == linux.files


@pytest.fixture(scope="module")
def server():
    with tempfile.TemporaryDirectory() as work:
        started = Server(Path(work))
        yield started
        started.close()


@pytest.mark.long
@on_volumes("version", [3, 4], 4)
def test_the_files_of_an_nfs_server(kernel, on_linux, keys_for, server, tmp_path, version, form):
    linux = on_linux(ON_FILES)
    folder = Path(tempfile.mkdtemp(dir=server.export))
    folder.chmod(0o777)
    keys = (
        keys_for(form)
        + f'nfs = {{ url = "nfs://10.0.2.2/export?version={version}", mount = "/nfs" }}'
    )
    assert_prints(
        linux, tmp_path, keys, *kernel, folder=f"/nfs/{folder.name}", prefix=server.prefix
    )
    assert files_in(folder) == linux.files
