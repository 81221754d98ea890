"""`lionpy shell`: an app's REPL, on this terminal or on a pty."""

import contextlib
import os
import select
import sys
import termios
import time
import tty
from argparse import Namespace
from collections.abc import Callable, Iterator

from lionpy.commands.deploy.sending import Address
from lionpy.commands.operate.frames import BoardError, Kind
from lionpy.commands.operate.link import (
    FAILED_STATUS,
    Link,
    Operator,
    boards_of,
    connected,
    for_each_board,
)
from lionpy.commands.operate.text import ScreenFilter, name_in
from lionpy.messages import emit, say
from lionpy.run.console import LEAVE, raw_pty

UNSENT_BYTES_MAX = 1 << 20
PROMPTS = (b">>> ", b"\x04>", b"\n>")
QUIET_S = 2  # at a prompt, after which all that was piped in is taken to have run
PTY_PATIENCE_S = 5


class Keyboard:
    """Standard input. What comes from a pipe or a file is typed at every board."""

    def __init__(self) -> None:
        self.file = sys.stdin.fileno()
        self.is_terminal = os.isatty(self.file)
        self.script = bytearray()
        self.has_ended = False

    def read(self) -> bytes:
        data = os.read(self.file, 65536)
        self.has_ended = not data
        self.script += b"" if self.is_terminal else data
        return data

    @contextlib.contextmanager
    def raw(self) -> Iterator[None]:
        if not self.is_terminal:
            yield
            return
        saved = termios.tcgetattr(self.file)
        try:
            tty.setraw(self.file, termios.TCSANOW)
            yield
        finally:
            with contextlib.suppress(termios.error):  # It may have hung up.
                termios.tcsetattr(self.file, termios.TCSANOW, saved)


class Pty:
    """A tool that reads slowly gets every byte. While none reads, output is dropped."""

    def __init__(self, file: int) -> None:
        self._file = file
        self._is_unattended = False
        self._waiter = select.poll()
        self._waiter.register(file, select.POLLOUT)
        os.set_blocking(file, False)

    def show(self, data: bytes) -> None:
        while data:
            patience_ms = 0 if self._is_unattended else PTY_PATIENCE_S * 1000
            self._is_unattended = not self._waiter.poll(patience_ms)
            if self._is_unattended:
                return
            with contextlib.suppress(BlockingIOError):
                data = data[os.write(self._file, data) :]


def _open(link: Link, app: str, operator: Operator) -> str:
    """Return the app's name."""
    link.send(Kind.ASK_SHELL, os.fsencode(app)[:100])
    deadline = time.monotonic() + operator.timeout_s
    while (frame := link.receive(deadline)).kind != Kind.OPENED:
        pass
    return name_in(frame.payload)


def _next_output(link: Link, source: int | None, deadline: float | None = None) -> bytes | None:
    """None at the deadline. Input that waits comes first, so that Ctrl-C can stop a flood."""
    sources = [source] if source is not None and len(link.unsent) < UNSENT_BYTES_MAX else []
    while not (sources and _is_readable(sources[0])) and (frame := link.poll(deadline, sources)):
        if frame.kind == Kind.OUTPUT:
            return frame.payload
        if frame.kind == Kind.LOST:
            say(f"{frame.fields()['bytes']:,} bytes of output came too fast, and were left out")
        if source is not None and not sources:
            return b""  # There may be room for input by now.
    return None


def _is_readable(file: int) -> bool:
    waiter = select.poll()
    waiter.register(file, select.POLLIN)
    return bool(waiter.poll(0))


def _converse(link: Link, keyboard: Keyboard, show: Callable[[bytes], None]) -> None:
    """Until Ctrl-], or until the input has ended and the REPL has done with it."""
    typed, ending = bytes(keyboard.script), b""
    while True:
        typed, leaves, _ = typed.partition(LEAVE) if keyboard.is_terminal else (typed, b"", b"")
        if leaves or (keyboard.has_ended and keyboard.is_terminal):
            return
        if typed:
            link.send(Kind.INPUT, typed)
        is_done = keyboard.has_ended and (ending.endswith(PROMPTS) or not keyboard.script)
        deadline = time.monotonic() + QUIET_S if is_done and not link.unsent else None
        output = _next_output(link, None if keyboard.has_ended else keyboard.file, deadline)
        typed = b""
        if output is not None:
            show(output)
            ending = (ending + output)[-8:]
        elif keyboard.has_ended:
            return
        else:
            typed = keyboard.read()


def _on_terminal(board: Address, app: str, operator: Operator, keyboard: Keyboard) -> None:
    made_safe = ScreenFilter() if sys.stdout.isatty() else bytes

    def show(data: bytes) -> None:
        sys.stdout.buffer.write(made_safe(data))
        sys.stdout.buffer.flush()

    with connected(board, operator) as link:
        name = _open(link, app, operator)
        keys = "; Ctrl-C interrupts its program, and Ctrl-] leaves" if keyboard.is_terminal else ""
        say(f"this is {name} on {board}{keys}")
        with keyboard.raw():
            _converse(link, keyboard, show)
        emit("")


def _on_pty(board: Address, app: str, operator: Operator, *, is_alone: bool) -> None:
    with connected(board, operator) as link, raw_pty() as (near, path):
        _open(link, app, operator)
        pty = Pty(near)
        emit(f"console: {path}" if is_alone else f"console of {board}: {path}")
        while True:
            if (output := _next_output(link, near)) is not None:
                pty.show(output)
            else:
                link.send(Kind.INPUT, os.read(near, 65536))


def shell(options: Namespace) -> int:
    boards, operator = boards_of(options), Operator.of(options)
    keyboard = Keyboard()

    def visit(board: Address) -> bool:
        try:
            if options.pty:
                _on_pty(board, options.app, operator, is_alone=len(boards) == 1)
            else:
                _on_terminal(board, options.app, operator, keyboard)
        except BoardError as error:
            say(f"{board}: {error}")
            return False
        return True

    results = for_each_board(boards, visit) if options.pty else [visit(each) for each in boards]
    return 0 if all(results) else FAILED_STATUS
