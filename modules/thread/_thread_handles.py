"""What CPython's `threading` needs of `_thread` to join a thread, and to report its exception."""

import _thread
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_awaited: "set[_ThreadHandle]" = set()  # of the threads that are not daemons


class _ThreadHandle:
    def __init__(self) -> None:
        self.ident = 0
        self._is_done = False
        self._running = _thread.allocate_lock()

    def _begin(self) -> None:
        if self._is_done or not self._running.acquire(False):
            raise RuntimeError("thread already started")

    def _set_done(self) -> None:
        if not self._is_done:
            if not self._running.locked():
                raise RuntimeError("thread not started")
            self._is_done = True
            self._running.release()
            _awaited.discard(self)

    def is_done(self) -> bool:
        return self._is_done

    def join(self, timeout: float | None = None) -> None:
        if self._is_done:
            return
        if self.ident == _thread.get_ident():
            raise RuntimeError("Cannot join current thread")
        if not self.ident:
            raise RuntimeError("thread not started")
        if self._running.acquire(True, -1 if timeout is None or timeout < 0 else timeout):
            self._running.release()


def _make_thread_handle(ident: int) -> _ThreadHandle:
    handle = _ThreadHandle()
    handle._begin()
    handle.ident = ident
    return handle


def _run(function: "Callable[[], object]", handle: _ThreadHandle) -> None:
    handle.ident = _thread.get_ident()
    try:
        function()
    finally:
        handle._set_done()


def start_joinable_thread(
    function: "Callable[[], object]", handle: _ThreadHandle | None = None, daemon: bool = True
) -> _ThreadHandle:
    handle = handle or _ThreadHandle()
    handle._begin()
    try:
        if not daemon:
            _awaited.add(handle)
        handle.ident = _thread.start_new_thread(_run, (function, handle))
    except (OSError, MemoryError) as error:
        handle._set_done()
        raise RuntimeError(f"can't start new thread: {error.args[-1]}") from None
    return handle


def _shutdown() -> None:
    while _awaited:
        for handle in list(_awaited):
            handle.join()


def daemon_threads_allowed() -> bool:
    return True


_is_main_interpreter = daemon_threads_allowed


class _ExceptHookArgs:
    def __init__(self, fields: "Any") -> None:
        self.exc_type, self.exc_value, self.exc_traceback, self.thread = fields


def _excepthook(args: _ExceptHookArgs) -> None:
    stream = sys.stderr or (args.thread and args.thread._stderr)
    if args.exc_type is not SystemExit and stream is not None:
        name = _thread.get_ident() if args.thread is None else args.thread.name
        print(f"Exception in thread {name}:", file=stream)
        sys.print_exception(args.exc_value, stream)  # type: ignore[attr-defined]
