"""Running one command so that Ctrl-C ends it, and not the program."""

import asyncio
import builtins
import sys

import micropython

from aiorepl._keyboard import CTRL_C, Keyboard
from aiorepl._source import Source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_FILE_NAME = "<stdin>"
_COROUTINE_NAME = "__command__"

# Every sleep is this one object. Unawaited at the prompt, it would fail the next task to sleep.
_sleep: "Any" = asyncio.sleep_ms(0)
_sleep.state = None


def let_ctrl_c_raise(raises: bool) -> None:
    """When it does not raise KeyboardInterrupt, it is read like any other key."""
    micropython.kbd_intr(ord(CTRL_C) if raises else -1)


def _interruptibly(function: "Any", *arguments: object) -> None:
    try:
        let_ctrl_c_raise(True)
        function(*arguments)
    finally:
        let_ctrl_c_raise(False)
        _sleep.state = None


def _step_through(coroutine: "Any") -> "Any":
    """Await it, with Ctrl-C raising during its own turns only: never inside another task."""
    resume, value = coroutine.send, None
    while True:
        try:
            _interruptibly(resume, value)
        except StopIteration as end:
            return end.value
        try:
            yield
            resume, value = coroutine.send, None
        except (Exception, asyncio.CancelledError) as error:
            resume, value = coroutine.throw, error


def _make_coroutine(source: Source, names: dict[str, object]) -> object:
    try:
        code = compile(source.as_coroutine(_COROUTINE_NAME, True), _FILE_NAME, "exec")
    except SyntaxError:
        code = compile(source.as_coroutine(_COROUTINE_NAME, False), _FILE_NAME, "exec")
    exec(code, names)
    function: Any = names.pop(_COROUTINE_NAME)
    return function()


def _report(error: BaseException) -> None:
    sys.print_exception(error)  # type: ignore[attr-defined]


async def _show_outcome(coroutine: object, finished: asyncio.Event) -> None:
    try:
        result = await _step_through(coroutine)
        builtins.__repl_print__(result)  # type: ignore[attr-defined]
    except asyncio.CancelledError:
        print("Cancelled")
    except (Exception, KeyboardInterrupt) as error:
        _report(error)
    finished.set()


async def _cancel_on_ctrl_c(command: asyncio.Task, keyboard: Keyboard) -> None:
    await keyboard.wait_for_ctrl_c()
    command.cancel()
    # A command may ignore that, and so a second Ctrl-C stops the program.
    await keyboard.wait_for_ctrl_c()
    raise KeyboardInterrupt


async def _await_command(coroutine: object, keyboard: Keyboard) -> None:
    # It has a task of its own, so that to cancel the command is not to cancel the REPL.
    finished = asyncio.Event()
    command = asyncio.create_task(_show_outcome(coroutine, finished))
    watcher = asyncio.create_task(_cancel_on_ctrl_c(command, keyboard))
    try:
        await finished.wait()
    finally:
        watcher.cancel()
        command.cancel()


async def execute(source: Source, names: dict[str, object], keyboard: Keyboard) -> None:
    try:
        try:
            code = compile(source.text(), _FILE_NAME, "single")
        except SyntaxError:
            if not source.may_await():
                raise
            await _await_command(_make_coroutine(source, names), keyboard)
        else:
            _interruptibly(exec, code, names)
    except (Exception, KeyboardInterrupt) as error:
        _report(error)
