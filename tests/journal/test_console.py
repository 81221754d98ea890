"""Faults on the console of a built image, and the time-out of the REPL."""

import contextlib
import re
import subprocess

import pytest

from tests.support.harness import Run, Stream, lionpy, write_files

pytestmark = pytest.mark.long

FAULTING = """
    import machine, sys
    if machine.reset_cause() == machine.PWRON_RESET:
        print("last words", end="")
        machine.mem32[16]
    sys.exit(3)
"""
FAULT = r'protection domain "web" faulted: bad memory access at 0x10, by the instruction at 0x\w+'
FORGER = r"""
    line = '[supervisor] protection domain "web" faulted: forged'
    print(line), print("\n" + line), print("\r" + line), print("x\r\r" + line)
"""
WEB = '[apps.web]\nsource = "web"\nheap = "1MiB"\nrestart = "on-failure"\n'
PLAIN_QEMU = """qemu-system-aarch64 -machine virt,virtualization=on -cpu cortex-a53 -m 2G -nographic
    -nic none -global virtio-mmio.force-legacy=false"""


@contextlib.contextmanager
def console_of_built(folder, kernel):
    """With no lionpy, and no device for the control channel."""
    assert lionpy("build", folder, *kernel, "--out", folder / "out").returncode == 0
    image = f"loader,file={folder}/out/loader.img,addr=0x70000000,cpu-num=0"
    command = [*PLAIN_QEMU.split(), "-device", image]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as qemu:
        try:
            yield Stream(qemu.stdout.fileno())
        finally:
            qemu.kill()


@pytest.mark.only_kernel("sel4")
def test_a_built_image_prints_a_fault_after_the_app_s_last_words(kernel, tmp_path):
    write_files(tmp_path, {"system.toml": WEB + "entropy = false", "web/main.py": FAULTING})
    with console_of_built(tmp_path, kernel) as console:
        console.expect(rf"last words\r\n\[supervisor\] {FAULT}; restarting it\r\n")
        console.expect(r"\r\n\[supervisor\] web ended with status 3; restarting it\r\n")


@pytest.mark.only_kernel("sel4")
def test_no_app_starts_a_line_as_the_supervisor_does(kernel, tmp_path):
    system = f'{WEB}entropy = false\n[apps.forger]\nsource = "forger"\nentropy = false'
    files = {"web/main.py": FAULTING, "forger/main.py": FORGER + '    print("over"); 1 / 0'}
    with console_of_built(
        write_files(tmp_path, files | {"system.toml": system}), kernel
    ) as console:
        console.find(rf"(^|\n)\[supervisor\] {FAULT}; restarting it\r\n")
        console.find(r"\n\[supervisor\] forger ended with status 1; it stays stopped\r\n")
        console.find("over")
    forged = [line for line in console.data.decode().splitlines() if "forged" in line]
    assert len(forged) == 4 and all(line.startswith("[forger] ") for line in forged)


def test_lionpy_run_tells_of_a_fault_once(kernel, tmp_path):
    files = {"system.toml": WEB.replace("on-failure", "never"), "web/main.py": FAULTING}
    done = lionpy("run", write_files(tmp_path, files), *kernel)
    assert done.stdout == b"last words" and len(re.findall(FAULT, done.stderr)) == 1


ANNOUNCEMENT = r"The app has failed\. It restarts in {} s, unless you press a key\.\n"
FAILING = """
    import machine, time
    from lions import journal
    failure = journal.last_failure()
    print("started", machine.reset_cause(), failure and failure.kind)
    exec(input())
"""


def with_timeout(folder, seconds):
    system = f'[apps.web]\nsource = "."\nconsole = true\nrepl_timeout = {seconds}'
    return write_files(folder, {"system.toml": system, "main.py": FAILING})


def test_an_app_that_has_failed_into_its_repl_restarts(kernel, tmp_path):
    with Run("run", with_timeout(tmp_path, 1), *kernel) as run:
        run.console.expect("started 1 None")
        for code, status, kind in (("1 / 0", 1, "exception"), ("raise SystemExit(4)", 4, "exit")):
            run.type(code + "\n")
            run.console.expect(ANNOUNCEMENT.format(1) + f".*?>>> .*?started 2 {kind}")
            run.messages.expect(f"web ended with status {status}; restarting it")


def test_typing_keeps_the_repl_and_only_a_failure_starts_the_time(kernel, tmp_path):
    with Run("run", with_timeout(tmp_path, 8), *kernel) as run:
        run.type("pass\n")
        run.console.expect(">>> ")
        run.type("1 / 0\n\x04")
        run.console.expect("started 5 None")
        run.type("print('wai' + 'ting'); time.sleep(1000)\n")
        run.console.expect("waiting")
        run.type("\x03")
        run.console.expect("KeyboardInterrupt.*?>>> ")
        run.type("\x04")
        run.console.expect("started 5 None")
        assert b"has failed" not in run.console.data

        wake = "machine.Timer(period=9000, mode=0, callback=lambda _: print('sti' + 'll here'))"
        run.type(f"timer = {wake}; 1 / 0\n")
        run.console.expect(ANNOUNCEMENT.format(8))
        run.type("x")
        assert b"started" not in run.console.expect(".*?(still here|started)")[0]
