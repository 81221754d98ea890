"""Drives the real command, and waits on what it prints."""

import os
import re
import subprocess
import sys
import textwrap
import threading
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LIONPY = str(Path(sys.executable).with_name("lionpy"))
KERNEL_OPTIONS = {"sel4": ["--kernel", "sel4"], "hosted": ["--kernel", "hosted", "--sanitize"]}
PATIENCE_S = int(os.environ.get("LIONPY_TEST_PATIENCE_S", "90"))


class Stream:
    """All that a file has given, and a cursor that moves past each match."""

    def __init__(self, file):
        self.data = bytearray()
        self._cursor = 0
        self._ended = False
        self._changed = threading.Condition()
        threading.Thread(target=self._read, args=(os.dup(file),), daemon=True).start()

    def _read(self, file):
        while not self._ended:
            try:
                data = os.read(file, 65536)
            except OSError:  # how a pty ends
                data = b""
            with self._changed:
                self.data += data
                self._ended = not data
                self._changed.notify_all()
        os.close(file)

    def _wait(self, pattern, start):
        compiled = re.compile(pattern.encode(), re.DOTALL)
        with self._changed:
            self._changed.wait_for(
                lambda: self._ended or compiled.search(self.data, start), PATIENCE_S
            )
            match = compiled.search(bytes(self.data), start)
        assert match, f"never saw {pattern!r} in {bytes(self.data[start:][-2000:])!r}"
        return match

    def expect(self, pattern):
        match = self._wait(pattern, self._cursor)
        self._cursor = match.end()
        return match

    def comes_within(self, text, seconds):
        with self._changed:
            return self._changed.wait_for(lambda: text.encode() in self.data, seconds)

    def find(self, pattern):
        """Anywhere, even before the cursor."""
        return self._wait(pattern, 0)

    def text_at_end(self):
        with self._changed:
            assert self._changed.wait_for(lambda: self._ended, PATIENCE_S), self.data[-2000:]
        return self.data.decode(errors="replace")


def wait_for(condition):
    """For what gives no event to wait on, such as the contents of a disk."""
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, f"{condition.__name__} never held"
        time.sleep(0.05)


def write_all(file, data):
    data = data.encode() if isinstance(data, str) else data
    while data:
        data = data[os.write(file, data) :]


class Run:
    """A running `lionpy`. Its console is on pipes, or on the pty that it was asked to make."""

    def __init__(self, *arguments, prefix=(), **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.process = subprocess.Popen([*prefix, LIONPY, *map(str, arguments)], **pipes | options)
        self.messages = Stream(self.process.stderr.fileno())
        self._pty = None
        if "pty" in arguments:
            self.pty_path = self.messages.find(r"console: (\S+)\n")[1].decode()
        elif self.process.stdout:
            self.console = Stream(self.process.stdout.fileno())

    def attach(self):
        self._pty = os.open(self.pty_path, os.O_RDWR | os.O_NOCTTY)
        self.console = Stream(self._pty)
        return self

    def type(self, data):
        write_all(self._pty or self.process.stdin.fileno(), data)

    def port(self, guest_port=80):
        """Wait until the app listens there, and return the host's port that leads to it."""
        served = r"serving http://[\d.]+:(\d+)/"
        forwarded = rf"forwarding \w+ [\d.]+:(\d+) to port {guest_port} "
        return int(self.messages.find(served if guest_port == 80 else forwarded)[1])

    def enter_raw_repl(self):
        self.type("\x03\r\x01")
        self.console.expect("raw REPL; CTRL-B to exit\r\n>")
        return self

    def begin(self, code):
        self.type(textwrap.dedent(code) + "\x04")
        self.console.expect("OK")

    def finish(self):
        output, error = self.console.expect("(.*?)\x04(.*?)\x04>").groups()
        assert not error, error.decode()
        return output.decode().replace("\r\n", "\n")

    def execute(self, code):
        """In the raw REPL. Return what the code printed; fail if it raised."""
        self.begin(code)
        return self.finish()

    def value(self, expression):
        return eval(self.execute(f"print(repr(({expression})))"))

    def soft_reset(self):
        self.type("\x04")
        self.console.expect("soft reboot\r\nraw REPL; CTRL-B to exit\r\n>")

    def wait(self):
        return self.process.wait(PATIENCE_S)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        try:
            self.wait()
        finally:
            self.process.kill()
        if self._pty:
            os.close(self._pty)
        for pipe in (self.process.stdin, self.process.stdout, self.process.stderr):
            if pipe:
                pipe.close()
        messages = self.messages.text_at_end()
        print(messages, file=sys.stderr)  # pytest shows it if the test has failed
        for sign_of_a_bug in ("Sanitizer", "runtime error", "Traceback"):
            assert sign_of_a_bug not in messages


def lionpy(*arguments, typed=b"", env=None, **options):
    """Run the command to its end."""
    done = subprocess.run(
        [LIONPY, *map(str, arguments)],
        input=typed,
        capture_output=True,
        env=os.environ | (env or {}),
        timeout=280,
        **options,
    )
    done.stderr = done.stderr.decode()
    print(done.stderr, file=sys.stderr)
    return done


def write_files(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(textwrap.dedent(content).encode() if isinstance(content, str) else content)
    return folder


def curl(*arguments, prefix=()):
    command = [*prefix, "curl", "-sS", "--noproxy", "*", "--max-time", str(PATIENCE_S)]
    return subprocess.run(
        [*command, *map(str, arguments)], stdout=subprocess.PIPE, check=True
    ).stdout
