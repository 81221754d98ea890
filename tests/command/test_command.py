"""The command among its surroundings: the environment, containers, pipes and terminals."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tarfile

import pytest

from lionpy.build.sdk import VERSION, find_sdk
from tests.support.harness import LIONPY, PATIENCE_S, ROOT, Run, Stream, lionpy, write_files
from tests.support.skips import missing

CONTAINER = ["unshare", "-r", "--pid", "--fork", "--kill-child", "--mount-proc"]


@pytest.fixture(scope="module")
def container():
    """A command prefix. What it runs is process 1 of a PID namespace of its own."""
    if subprocess.run([*CONTAINER, "true"]).returncode != 0:
        missing("this machine allows no PID namespace")
    return CONTAINER


def test_every_path_in_the_environment_may_be_relative(kernel, tmp_path):
    write_files(tmp_path, {"app/main.py": "print('ran')"})
    paths = {"MICROKIT_SDK": find_sdk(), "LIONPY_CACHE": os.environ.get("LIONPY_CACHE")}
    env = {name: os.path.relpath(path, tmp_path) for name, path in paths.items() if path}
    done = lionpy("run", "app", *kernel, env=env | {"TMPDIR": "."}, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, b"ran\n")


def test_a_program_is_found_through_a_relative_folder_of_path(tmp_path):
    write_files(tmp_path, {"sdk/VERSION": VERSION, "sdk/bin/microkit": "", "bin/.keep": ""})
    with tarfile.open(tmp_path / "sdk.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "sdk", "sdk")
    for name in ("tar", "gzip"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    env = {"PATH": "bin", "LIONPY_CACHE": "cache"}
    assert lionpy("sdk", "--from", "sdk.tar.gz", env=env, cwd=tmp_path).returncode == 0
    assert [*tmp_path.glob("cache/sdk/*/bin/microkit")]


HOLD_SCRATCH = """
from lionpy.places import scratch
with scratch() as folder:
    print(folder, flush=True)
    input()
"""


def test_scratch_folders_go_when_their_run_has_gone_from_any_container(container, tmp_path):
    options = {"env": os.environ | {"LIONPY_CACHE": str(tmp_path)}, "text": True}
    command = [sys.executable, "-c", HOLD_SCRATCH]

    def hold(*prefix):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        holder = subprocess.Popen([*prefix, *command], **pipes, **options)
        return holder, holder.stdout.readline().strip()

    def sweep(*prefix):
        subprocess.run([*prefix, *command], input="\n", check=True, **options)

    (outside, outer_folder), (inside, inner_folder) = hold(), hold(*container)
    with outside, inside:
        sweep()
        sweep(*container)
        assert os.path.isdir(outer_folder) and os.path.isdir(inner_folder)
        for holder in (outside, inside):
            holder.kill()
            holder.stdout.read()  # to its end, which comes when the process has gone
    sweep()  # The one inside was process 1, and there is always such a process.
    assert not [*(tmp_path / "scratch").iterdir()]


def test_boards_with_one_process_id_run_side_by_side(kernel, container):
    options = ["repl", *kernel, "--i2c", "ds3231@0x68", "--board", "qemu_virt_aarch64"]
    with Run(*options, prefix=container) as one, Run(*options, prefix=container) as two:
        try:
            for run in (one, two):
                run.console.expect(">>> ")
        finally:
            for run in (one, two):
                run.process.kill()  # unshare passes no other signal on.


def test_the_link_can_be_cut_on_a_board_with_no_chip(board):
    def control(*arguments):
        return lionpy(*arguments, "--pid", board.process.pid)

    wait = "import network, time\nwhile {} network.LAN().status(): time.sleep_ms(10)"
    assert control("set", "link=down").returncode == 0
    board.execute(wait.format(""))
    assert control("get", "link").stdout == b"down\n"
    assert "write up or down" in control("set", "link=sideways").stderr
    assert "choose from: a pin such as 15, link" in control("set", "tmp105=3").stderr
    assert control("set", "link=up").returncode == 0
    board.execute(wait.format("not"))


def test_more_apps_than_qemu_has_leases_each_get_an_address_of_their_own(kernel, tmp_path):
    """One has a fixed address, which QEMU would lease to another too."""
    addresses = ['ip = "dhcp"'] * 18 + ['ip = "10.0.2.16", gateway = "10.0.2.2", dns = "10.0.2.3"']
    system = "".join(
        f'apps.a{n} = {{ source = "app", heap = "512KiB", network = {{ {ip},'
        ' memory = "1MiB", copier = false } }\n'
        for n, ip in enumerate(addresses)
    )
    main = """
        import network, socket, time
        lan = network.LAN()
        while not lan.isconnected(): time.sleep_ms(50)
        peer = socket.socket()
        peer.connect((lan.ifconfig()[2], PORT))
        print(*lan.ifconfig())
    """
    with socket.create_server(("127.0.0.1", 0), backlog=32) as host:
        main = main.replace("PORT", str(host.getsockname()[1]))
        write_files(tmp_path, {"system.toml": system, "app/main.py": main})
        with Run("run", tmp_path, *kernel) as run:
            assert run.wait() == 0
    found = re.findall(r"\] (\S+) 255.255.255.0 10.0.2.2 10.0.2.3\n", run.console.text_at_end())
    assert len(set(found)) == len(addresses)


def run_with_output(arguments, output, **options):
    env = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    options = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": subprocess.PIPE} | options
    return subprocess.run([LIONPY, *arguments], env=env, timeout=PATIENCE_S, text=True, **options)


@pytest.fixture
def broken_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


@pytest.mark.parametrize(
    "arguments", [["graph", ROOT / "systems/webserver"], ["schema"], ["doctor"], ["--help"]]
)
def test_a_reader_that_has_gone_ends_a_command_quietly(arguments, broken_pipe):
    done = run_with_output(arguments, broken_pipe)
    assert (done.returncode, done.stderr) == (141, "")


def test_an_error_keeps_its_status_when_nobody_reads_it(broken_pipe):
    assert run_with_output(["run", "absent.py"], broken_pipe, stderr=broken_pipe).returncode == 2


def test_output_that_cannot_be_stored_is_an_error(kernel, tmp_path):
    write_files(tmp_path, {"script.py": "print('lost')"})
    for arguments in (["stubs"], ["run", tmp_path / "script.py", *kernel]):
        with open("/dev/full", "w") as full:
            done = run_with_output(arguments, full)
        assert done.returncode == 2 and done.stderr.endswith("No space left on device\n")


def test_a_message_never_lands_inside_the_apps_line(kernel, tmp_path):
    code = """
        import socket, sys
        def listen(port):
            listener = socket.socket()
            listener.bind(("", port))
            listener.listen()
            return listener
        for port in (81, 82):
            print("name", end="? ")
            sys.stdin.read(1)
            listener = listen(port)
            if port == 81:
                sys.stdin.read(1)
            print("whole")
        sys.stdin.read(1)
    """
    write_files(tmp_path, {"script.py": code})
    near, far = os.openpty()
    forwards = ["--forward=0:81", "--forward=0:82"]
    command = [LIONPY, "run", tmp_path / "script.py", *kernel, *forwards]
    with subprocess.Popen(command, stdin=far, stdout=far, stderr=far) as process:
        try:
            screen = Stream(near)
            for awaited in (r"name\? ", "to port 81", r"name\? whole\r\nname\? ", "to port 82"):
                screen.expect(awaited)
                os.write(near, b"k")
            assert process.wait(PATIENCE_S) == 0
        finally:
            process.terminate()
            os.close(far)
    lines = screen.text_at_end().splitlines()
    os.close(near)
    assert lines.count("name? whole") == 2
    assert all(line.startswith("lionpy: ") for line in lines if "lionpy: " in line)


def test_help_lists_public_modules_in_even_columns(board):
    *rows, last = board.execute("help('modules')").splitlines()
    assert last == "Plus any modules on the filesystem"
    starts = [[word.start() for word in re.finditer(r"\S+", row)] for row in rows]
    assert len(starts[0]) > 1 and all(each == starts[0][: len(each)] for each in starts)
    assert max(map(len, rows)) <= 80
    names = [name for row in rows for name in row.split()]
    assert len(set(names)) == len(names)
    assert {"_thread", "asyncio", "jwt", "lions.http", "machine", "microdot.sse"} <= set(names)
    assert not [name for name in names if re.search(r"^_(?!thread$)|\._|/", name)]
    linked = [name for name in names if "sqlite" not in name]  # The tests' prompt has no SQLite.
    board.execute(f"for name in {linked}: __import__(name)")
