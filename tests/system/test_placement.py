"""What the system file chooses with no change to any source: cores, hardening, many apps."""

import os
import socket
import xml.etree.ElementTree as ET

import pytest

from lionpy.build.sdk import SMP_CONFIGURATION
from lionpy.system.board_file import load_board
from lionpy.system.schema import DEFAULT_BOARD
from lionpy.system.supervision import CORES_MAX
from tests.support.harness import PATIENCE_S, ROOT, Run, lionpy, write_files
from tests.support.images import MIB, blank
from tests.support.kernels import sdk_for
from tests.support.skips import missing
from tests.support.workers import boot_team, write_team


@pytest.mark.long
@pytest.mark.only_kernel("sel4")
def test_apps_and_services_work_and_restart_across_cores(kernel, tmp_path):
    board = load_board(kernel[-1] if "--board" in kernel else DEFAULT_BOARD)
    if not (sdk_for(board.name) / "board" / board.microkit_board / SMP_CONFIGURATION).exists():
        missing("this Microkit SDK has no SMP kernel")
    if board.arch.folder.name == "riscv64" and len(os.sched_getaffinity(0)) < CORES_MAX:
        missing("RISC-V's boot waits for all four cores at once, and the host has fewer")
    workers = {"echo": 'core = 1\nnetwork = { forward = ["0:7"] }\ndisk = { partition = "whole" }'}
    # Two cores, because the kernel's lock is very slow when QEMU has fewer of its own.
    cores = dict.fromkeys(("network_rx", "timer_driver", "block1_driver"), 1)
    services = "\n".join(f"services.{name}.core = {core}" for name, core in cores.items())
    write_team(tmp_path, workers, more=services)
    disk = blank(tmp_path / "disk.img", MIB)
    with boot_team(tmp_path, workers, *kernel, "--disk", disk) as team:
        placed = team.run.value("{each.name: each.core for each in system.domains() if each.core}")
        assert placed == cores | {"echo": 1}
        echo = """
            import socket
            from lions import block
            s = socket.socket(); s.bind(("", 7)); s.listen(); c = s.accept()[0]
            disk = block.Device()
            for n in range(6):
                data = c.read(20480)
                disk.writeblocks(40 * n, data); disk.flush(); time.sleep_ms(1)
                c.write(data)
        """
        team.tell("echo", echo)
        with socket.create_connection(("127.0.0.1", team.run.port(7)), PATIENCE_S) as peer:
            for number, victim in enumerate(2 * [*cores]):
                peer.sendall(bytes([number]) * 20480)
                team.run.execute(f"system.restart({victim!r})")
                assert peer.makefile("rb").read(20480) == bytes([number]) * 20480
    assert disk.read_bytes().startswith(b"".join(bytes([n]) * 20480 for n in range(6)))


BUGS = """
    #include <limits.h>
    #include <stdio.h>
    #include <string.h>
    #include "micropython-port/app.h"

    static volatile int most = INT_MAX, length = 64;
    static long other(long first, long second) { return first + second; }
    static int (*volatile call)(int) = (int (*)(int))(void *)other;

    __attribute__((noinline)) static void overrun(void)
    {
        char buffer[16], *volatile start = buffer;
        memset(start, 'A', length);
    }

    int main(void)
    {
        switch (app_config->disks[APP_RAM_DISK].data.start[0]++) { /* It outlasts a restart. */
        case 0: overrun(); break;
        case 1: most = most + 1; break;
        case 2: call(1); break;
        default: return puts("all three were caught") < 0;
        }
        return puts("missed") < 0;
    }
"""


@pytest.mark.long
@pytest.mark.only_kernel("sel4")  # The hosted one is tested under the sanitizers instead.
def test_hardening_catches_bugs_in_an_app_and_hardened_services_serve(kernel, tmp_path):
    system = """
        services.all.harden = ["stack", "ubsan", "cfi"]
        services.serial_driver.harden = []
        [apps.bugs]
        source = "."
        language = "c"
        restart = "on-failure"
        network = true
        harden = ["stack", "ubsan", "cfi"]
    """
    write_files(tmp_path, {"system.toml": system, "main.c": BUGS})
    done = lionpy("run", tmp_path, *kernel)
    assert (done.returncode, done.stdout) == (0, b"all three were caught\n")
    overrun, overflow, call = (line for line in done.stderr.splitlines() if "faulted" in line)
    assert "a buffer on its stack overflowed" in overrun
    assert "trap at" in overflow and "main.c:21)" in overflow
    assert "trap at" in call and "in main" in call
    assert lionpy("build", tmp_path, "--out", tmp_path / "out", *kernel).returncode == 0
    images = ET.parse(tmp_path / "out/lionpy.system").iter("program_image")
    (plain,) = (path for each in images if "+cfi+stack+ubsan" not in (path := each.get("path")))
    assert plain.startswith("drivers-serial-")


def many_apps(count, copier):
    return "".join(
        f'apps.a{n} = {{ source = "{ROOT}/apps/c-echo", language = "c", heap = "256KiB", network ='
        f' {{ ip = "10.0.2.{100 + n}", copier = {copier}, memory = "1MiB",'
        ' forward = ["0:7/udp"] } }\n'
        for n in range(count)
    )


@pytest.mark.long
@pytest.mark.only_kernel("sel4")  # The limits that this comes near are seL4's.
def test_thirty_two_network_clients_each_answer_at_their_own_address(kernel, tmp_path):
    write_files(tmp_path, {"system.toml": many_apps(32, "false")})
    with Run("run", tmp_path, *kernel) as run, socket.socket(type=socket.SOCK_DGRAM) as client:
        client.settimeout(PATIENCE_S)
        for number in range(32):
            port = run.messages.find(rf"udp [\d.]+:(\d+) to port 7 of a{number}\n")[1]
            client.sendto(b"%d" % number, ("127.0.0.1", int(port)))
            assert client.recv(9) == b"%d" % number
            run.console.find(rf"\[a{number}\] echoing on port 7\n")


@pytest.mark.long
def test_a_system_beyond_microkits_limit_is_refused_with_a_way_out(tmp_path):
    write_files(tmp_path, {"system.toml": many_apps(26, "true")})
    assert lionpy("graph", tmp_path).returncode == 0
    write_files(tmp_path, {"system.toml": many_apps(27, "true")})
    assert "63 protection domains; have fewer apps, or" in lionpy("graph", tmp_path).stderr


def test_the_graph_shows_who_can_reach_what_and_what_is_trusted(tmp_path):
    system = """
        apps.web = { source = ".", network = true }
        apps.sniffer = { source = ".", network = { copier = false } }
        apps.loop = { source = ".", priority = 235, cpu = { budget = "20%" } }
        channels.readings = { from = "loop", to = "web" }
    """
    write_files(tmp_path, {"system.toml": system, "main.py": ""})
    text = lionpy("graph", tmp_path).stdout.decode()
    parts = {part.split()[0]: part for part in text.replace("\n  ", "  ").splitlines() if part}
    assert parts["loop"].startswith("loop (app, priority 235, core 0, 20% of it)")
    assert "-> web " in parts["loop"] and "network" not in parts["loop"]
    assert "-> sniffer" not in parts["web"]
    assert "every received frame" in parts["sniffer"] and "every received" not in parts["web"]
    trusted = {row[0]: row[1] for row in map(str.split, text.split("Trusted")[1].splitlines()[1:])}
    assert "web" not in trusted
    own_lines = (ROOT / "services/network/copier.c").read_text().count("\n")
    assert own_lines < int(trusted["web_copier"]) < 1000
    assert lionpy("graph", tmp_path, "--out", tmp_path / "a.svg").returncode == 0
    assert "<title>loop&#45;&gt;timer_driver</title>" in (tmp_path / "a.svg").read_text()
    assert "end its name in .svg" in lionpy("graph", tmp_path, "--out", tmp_path / "a.doc").stderr
