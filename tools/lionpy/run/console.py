"""The user's end of the serial console: this terminal, pipes, or a new pty."""

import contextlib
import fcntl
import os
import select
import sys
import termios
import threading
import time
import tty
from collections.abc import Iterator

from lionpy.messages import emit, say
from lionpy.run.shared_screen import SharedScreen

LEAVE = b"\x1d"  # Ctrl-]
INTERRUPT = b"\x03"
UNREAD_BYTES_MAX = 1 << 20
PTY_LINGER_S = 1.0


def _write_all(file: int, data: bytes) -> None:
    while data:
        try:
            data = data[os.write(file, data) :]
        except BlockingIOError:  # Another process that shares the file has made it so.
            select.select([], [file], [])


class Console:
    """Each direction has a thread, so that a peer who writes without reading cannot jam it."""

    def __init__(self, source: int | None, sink: int, *, lossy: bool, keys: list[bytes]) -> None:
        self.left = os.eventfd(0)  # readable once the user has left
        self.failure: OSError | None = None  # of a write
        self._source = source
        self._sink = sink
        self._lossy = lossy
        self._leaving_keys = keys
        self._unwritten = bytearray()
        self._writing = False
        self._changed = threading.Condition()
        self._typing = False
        self._screen: SharedScreen | None = None
        threading.Thread(target=self._write_forever, daemon=True).start()

    def start_typing(self, board: int | None) -> None:
        """Pass input on to `board` from now on. Only the first call counts."""
        if self._source is not None and not self._typing:
            self._typing = True
            threading.Thread(target=self._type, args=(self._source, board), daemon=True).start()

    def _type(self, source: int, board: int | None) -> None:
        with contextlib.suppress(OSError):  # The end of input does not stop the board.
            while data := os.read(source, 4096):
                if any(key in data for key in self._leaving_keys):
                    os.eventfd_write(self.left, 1)
                    return
                if board is not None:
                    _write_all(board, data)

    @contextlib.contextmanager
    def sharing_with_messages(self) -> Iterator[None]:
        self._screen = SharedScreen(self._queue, self.flush)
        with self._screen.placing_messages():
            yield

    def show(self, data: bytes) -> None:
        if self._screen:
            self._screen.show(data)
        else:
            self._queue(data)

    def _queue(self, data: bytes) -> None:
        """With too much unread, a pty forgets the oldest, and a pipe makes the board wait."""
        with self._changed:
            self._unwritten += data
            if self._lossy:
                del self._unwritten[:-UNREAD_BYTES_MAX]
            self._changed.notify_all()
            self._changed.wait_for(lambda: len(self._unwritten) <= UNREAD_BYTES_MAX)

    def _write_forever(self) -> None:
        while True:
            with self._changed:
                self._writing = False
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._unwritten)
                data = bytes(self._unwritten[:65536])
                del self._unwritten[:65536]
                self._writing = True
            try:
                _write_all(self._sink, data)
            except OSError as error:
                self.failure = error
                os.eventfd_write(self.left, 1)

    def flush(self) -> None:
        with self._changed:
            self._changed.wait_for(
                lambda: not self._unwritten and not self._writing,
                PTY_LINGER_S if self._lossy else None,
            )


def _is_ours_to_read(terminal: int) -> bool:
    """A job in the background would be stopped for touching its terminal."""
    try:
        return os.tcgetpgrp(terminal) == os.getpgrp()
    except OSError:
        return True


@contextlib.contextmanager
def stdio_console(*, board_reads: bool) -> Iterator[Console]:
    source = sys.stdin.fileno() if sys.stdin and _is_ours_to_read(0) else None
    keys = [LEAVE] if board_reads else [LEAVE, INTERRUPT]
    with contextlib.ExitStack() as cleanup:
        if source is not None and os.isatty(source):
            saved = termios.tcgetattr(source)
            cleanup.callback(_restore, source, saved)
            tty.setraw(source, termios.TCSANOW)
            if not sys.stdout.isatty():  # Whoever is at the end of the pipe may print here.
                raw = termios.tcgetattr(source)
                raw[tty.OFLAG] = saved[tty.OFLAG]
                termios.tcsetattr(source, termios.TCSANOW, raw)
        console = Console(source, sys.stdout.fileno(), lossy=False, keys=keys)
        if os.path.sameopenfile(sys.stdout.fileno(), sys.stderr.fileno()):
            cleanup.enter_context(console.sharing_with_messages())
        yield console


def _restore(terminal: int, settings: list[int | list[bytes | int]]) -> None:
    with contextlib.suppress(termios.error):  # It may have hung up.
        termios.tcsetattr(terminal, termios.TCSANOW, settings)


@contextlib.contextmanager
def raw_pty() -> Iterator[tuple[int, str]]:
    """Our end, and the path of the other. We keep that open too, so that tools may come and go."""
    near, far = os.openpty()
    tty.setraw(far)
    yield near, os.ttyname(far)
    # Closing would throw away what the reader has not yet taken, and no event says when it has.
    deadline = time.monotonic() + PTY_LINGER_S
    while time.monotonic() < deadline:
        time.sleep(0.02)
        if not any(fcntl.ioctl(far, termios.FIONREAD, bytes(4))):
            break


@contextlib.contextmanager
def pty_console() -> Iterator[Console]:
    with raw_pty() as (near, path):
        emit(f"console: {path}")
        yield Console(near, near, lossy=True, keys=[])


def user_console(kind: str, *, board_reads: bool) -> contextlib.AbstractContextManager[Console]:
    """`kind` is the value of --console."""
    if kind == "pty":
        return pty_console()
    if sys.stdin and sys.stdin.isatty():
        say("Ctrl-C goes to the board; Ctrl-] leaves" if board_reads else "Ctrl-C leaves")
    return stdio_console(board_reads=board_reads)
