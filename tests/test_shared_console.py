"""Several apps on one console: tags, the key that switches input, and mpremote."""

import re
import subprocess
import sys

import pytest
from harness import PATIENCE_S, Run, write_files

SWITCH = "\x1c"
FILES = {
    "system.toml": """
        apps.chatty = { source = "chatty", heap = "1MiB" }
        apps.one = { source = "quiet", console = true }
        apps.two = { source = "quiet", console = true }
        apps.deaf = { source = "deaf", console = true, language = "c" }
        channels.go = { from = "two", to = "chatty" }
        channels.done = { from = "chatty", to = "two" }
    """,
    "chatty/main.py": """
        from lions import channel
        for count in channel.open("go"):
            for n in range(int(count)):
                print("line", n, "of", end=" ")
                print("many", "." * 40)
            channel.open("done").send("")
    """,
    "quiet/boot.py": "import lions",
    "deaf/main.c": "int main(void) { sleep(100000); }",
}
CHAT = "lions.channel.open('go').send('{}'); lions.channel.open('done').recv()"


@pytest.fixture
def folder(tmp_path):
    return write_files(tmp_path, FILES)


def test_lines_are_tagged_and_a_key_moves_the_keyboard_on(kernel, folder):
    with Run("run", folder, *kernel) as run:
        run.console.expect(r"\[one\] >>> ")
        run.type("print('I am', lions.app)\r")
        run.console.expect(r"\n\[one\] I am one\r?\n")
        run.type(f"{SWITCH}{CHAT.format(300)}; [print('mine', n) for n in range(300)] and 'end'\r")
        run.console.expect(r"\[two has the keyboard\]\n")
        run.console.expect(r"\[two\] 'end'")
        run.console.find(r"line 299 of.*?\n")
        lines = re.findall(r"^\[chatty\] (.*)$", run.console.data.decode(), re.MULTILINE)
        assert lines == [f"line {n} of many {'.' * 40}" for n in range(300)]

        # More is typed than the deaf app's queue holds, and the key still gets through.
        run.type(f"{SWITCH}{'x' * 6000}{SWITCH}print(6 * 7)\r")
        run.console.expect(r"\[deaf has the keyboard\].*\[one\] 42|\[one\] 42")


def test_mpremote_reaches_the_chosen_app_while_another_prints(kernel, folder):
    with Run("run", folder, *kernel, "--console", "pty") as run:
        with open(run.pty_path, "wb", buffering=0) as pty:
            pty.write(SWITCH.encode())

        def mpremote(*arguments):
            command = [sys.executable, "-m", "mpremote", "connect", run.pty_path, *arguments]
            return subprocess.run(command, capture_output=True, check=True, timeout=PATIENCE_S)

        code = f"import lions; {CHAT.format(500)}; print(lions.app, len('{SWITCH}'))"
        assert mpremote("exec", code).stdout == b"two 1\r\n"
        (folder / "binary").write_bytes(bytes(range(256)) * 8)
        mpremote("cp", folder / "binary", ":/copy", "+", "cp", ":/copy", folder / "back")
        assert (folder / "back").read_bytes() == bytes(range(256)) * 8
