"""An emulated board, as a test sees it: its console, its ports and the world around it."""

import codecs
import contextlib
import http.client
import io
import json as json_format
import re
import subprocess
import threading
import time
import urllib.parse
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

from lionpy.messages import UserError
from lionpy.run.panel import ask_board
from lionpy.testing.launch import prepare
from lionpy.testing.serial_port import SerialPort

__tracebackhide__ = True  # pytest then shows the test's own line, and none of this file

PANEL_RETRY_S = 0.05

Found = TypeVar("Found")


class BoardError(AssertionError):
    """The board did not do what was waited for."""


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode()

    def json(self) -> Any:
        return json_format.loads(self.body)


class Pulses(NamedTuple):
    freq: int  # in hertz
    duty: float  # from 0 to 1
    invert: bool


class Board:
    """Runs `lionpy run TARGET OPTIONS` until it is closed. `timeout` bounds each wait."""

    def __init__(self, target: str | Path, *options: object, timeout: float = 60) -> None:
        self.target = Path(target).absolute()
        self.timeout = timeout
        self.is_closed = False
        try:
            command, self._forwards = prepare(self.target, [str(each) for each in options])
        except UserError as error:
            raise BoardError(f"{self.target} could not be started:\n{error}") from None
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe)
        self._changed = threading.Condition()
        self._texts = {"output": "", "messages": ""}
        self._open_streams = 2
        self._cursor = 0
        self._uarts: dict[int, SerialPort] = {}
        for name, file in (("output", self._process.stdout), ("messages", self._process.stderr)):
            threading.Thread(target=self._read, args=(name, file), daemon=True).start()

    def _read(self, name: str, file: io.BufferedReader) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        with file:
            while data := file.read1():
                with self._changed:
                    self._texts[name] += decoder.decode(data)
                    self._changed.notify_all()
        with self._changed:
            self._open_streams -= 1
            self._changed.notify_all()

    @property
    def output(self) -> str:
        """All that the apps have printed."""
        return self._texts["output"]

    @property
    def messages(self) -> str:
        """All that lionpy itself has said, such as faults and restarts."""
        return self._texts["messages"]

    def _failure(self, what: str) -> BoardError:
        if not self._open_streams:
            what += f": the run ended with status {self._process.wait()}"
        last_lines = "\n".join(self.output.splitlines()[-15:])
        return BoardError(what + (f"\nThe console ends with:\n{last_lines}" if last_lines else ""))

    def _wait_for(
        self, find: Callable[[], Found | None], what: str, timeout: float | None
    ) -> Found:
        timeout = self.timeout if timeout is None else timeout
        with self._changed:
            self._changed.wait_for(lambda: find() or not self._open_streams, timeout)
            if found := find():
                return found
            raise self._failure(f"{what} within {timeout:g} s" if self._open_streams else what)

    def expect(self, pattern: str, timeout: float | None = None) -> re.Match[str]:
        """Wait for a regular expression on the console, after the last one that was found."""
        compiled = re.compile(pattern)
        what = f"the board did not print {pattern!r}"
        match = self._wait_for(lambda: compiled.search(self.output, self._cursor), what, timeout)
        self._cursor = match.end()
        return match

    def type(self, text: str) -> None:
        """Send text to the console. "\\r" is Enter, and "\\x03" is Ctrl-C."""
        assert self._process.stdin
        try:
            self._process.stdin.write(text.encode())
            self._process.stdin.flush()
        except BrokenPipeError:
            raise self._failure("the board takes no more input") from None

    def wait(self, timeout: float | None = None) -> int:
        """Wait for every app to end, and return the status of `lionpy run`."""
        self._wait_for(lambda: not self._open_streams, "the board did not end", timeout)
        return self._process.wait()

    def port(self, guest_port: int = 80, protocol: str = "tcp") -> int:
        """Wait until an app listens there. Return the port of 127.0.0.1 that leads to it."""
        if (protocol, guest_port) not in [(f.protocol, f.guest_port) for f in self._forwards]:
            fix = f'add "8080:{guest_port}/{protocol}" to the forward of its network, or --forward'
            raise BoardError(f"nothing leads to port {guest_port} of the board; {fix}")
        opened = rf"forwarding {protocol} [\d.]+:(\d+) to port {guest_port} "
        if (protocol, guest_port) == ("tcp", 80):
            opened = r"serving http://[\d.]+:(\d+)/"
        what = f"no app listened on port {guest_port}"

        def has_raised() -> object:
            """An app with a console does not end then, but it will not listen either."""
            return re.search(r"(?s)Traceback .*\n>>> \Z", self.output[-4000:])

        self._wait_for(lambda: re.search(opened, self.messages) or has_raised(), what, None)
        if not (match := re.search(opened, self.messages)):
            raise self._failure(f"{what}: the app raised an exception")
        return int(match[1])

    @property
    def url(self) -> str:
        """Of the app on port 80, once it listens. There is no slash at its end."""
        return f"http://127.0.0.1:{self.port()}"

    def request(
        self,
        method: str,
        path: str,
        *,
        body: bytes | str | None = None,
        json: object = None,
        headers: Mapping[str, str] | None = None,
        port: int = 80,
    ) -> Reply:
        """Any status is returned, and a redirect is not followed."""
        fields = dict(headers or {})
        if json is not None:
            body, fields = json_format.dumps(json), {"Content-Type": "application/json"} | fields
        data = body.encode() if isinstance(body, str) else body
        client = http.client.HTTPConnection("127.0.0.1", self.port(port), timeout=self.timeout)
        try:
            client.request(method, urllib.parse.quote(path, "%/?&=+:;,@!$'()*"), data, fields)
            reply = client.getresponse()
            return Reply(reply.status, reply.headers, reply.read())
        except (OSError, http.client.HTTPException) as error:
            raise self._failure(f"{method} {path} got no answer ({error})") from None
        finally:
            client.close()

    def get(self, path: str, **options: Any) -> Reply:
        return self.request("GET", path, **options)

    def post(self, path: str, **options: Any) -> Reply:
        return self.request("POST", path, **options)

    def _ask(self, *request: str) -> Any:
        """Nothing announces that a starting board has begun to answer, so this tries again."""
        for _ in range(max(1, int(self.timeout / PANEL_RETRY_S))):
            try:
                return ask_board(self._process.pid, *request)
            except UserError as error:
                if "is not running a board" not in str(error):
                    raise BoardError(str(error)) from None
            with self._changed:
                if self._changed.wait_for(lambda: not self._open_streams, PANEL_RETRY_S):
                    break
        raise self._failure("the board has no chips, pins or display that answer")

    def set(self, name: str | int, value: object) -> None:
        """Change what a chip senses, or an input pin, as `lionpy set` does."""
        self._ask("set", str(name), str(int(value) if isinstance(value, bool) else value))

    def shown(self, name: str | int) -> str:
        """Return what `lionpy get` prints, such as the colours of a strip of LEDs."""
        return str(self._ask("get", str(name)))

    def pin(self, name: str | int) -> int:
        """Return a pin's level."""
        return int(self._ask("get", str(name)))

    def uart(self, port: int = 1) -> SerialPort:
        """The far end of a serial port that an app is granted."""
        if port not in self._uarts:
            path = self._ask("uart", str(port))
            self._uarts[port] = SerialPort(path, self.timeout, self._failure)
        return self._uarts[port]

    def pwm(self, pin: str | int) -> Pulses | None:
        """Return what a pin's PWM output is set to, or None if it is off."""
        match = re.fullmatch(r"(\d+) Hz (.+)%( inverted)?", self._ask("get", f"pwm@{pin}"))
        return Pulses(int(match[1]), float(match[2]) / 100, bool(match[3])) if match else None

    def pixel(self, x: int, y: int, chip: str = "screen") -> tuple[int, ...]:
        """Return the red, green and blue of a pixel of an SPI display."""
        return tuple(bytes.fromhex(self._ask("get", f"{chip}.{x},{y}").removeprefix("#")))

    def can_frame(self, bus: int = 1, timeout: float | None = None) -> str:
        """Wait for the next frame that the board sends, and return it as "123#DEADBEEF"."""
        timeout = self.timeout if timeout is None else timeout
        deadline = time.monotonic() + timeout
        while (frame := self._ask("can_frame", f"can{bus}")) is None:  # Each request waits a while.
            if time.monotonic() >= deadline:
                raise self._failure(f"can{bus} sent no frame within {timeout:g} s")
        return str(frame)

    def screenshot(self, path: str | Path) -> None:
        """Save the display as a PNG file."""
        self._ask("screenshot", str(Path(path).absolute()))

    def close(self) -> None:
        self.is_closed = True
        while self._uarts:
            self._uarts.popitem()[1].close()
        self._process.terminate()
        with self._changed:
            self._changed.wait_for(lambda: not self._open_streams, self.timeout)
        self._process.kill()
        self._process.wait()
        assert self._process.stdin
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
