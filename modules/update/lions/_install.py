"""Hands an update to the receiver, for both the blocking and the awaitable `install`."""

import errno
import io
import select
import time

import _lions_install as link

from lions.update import UpdateError, on_trial

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_RETRY_MS = 10  # for a stream that does not block, and has nothing yet
_BYTES = (bytes, bytearray, memoryview)
_ERRNOS = {"busy": errno.EBUSY, "interrupted": errno.EIO, "disk-failed": errno.EIO}


def _error(reason: str, text: str) -> UpdateError:
    error = UpdateError(_ERRNOS.get(reason, errno.EINVAL), text)
    error.reason = reason
    return error


class _Handover:
    is_under_way = False

    def __init__(self, stream: "Any") -> None:
        if isinstance(stream, _BYTES):
            stream = io.BytesIO(stream)
        elif not hasattr(stream, "read"):
            stream = getattr(stream, "raw", None)  # as a response of `requests` has
        if not hasattr(stream, "read"):
            raise TypeError("an update is bytes, or a stream such as open(path, 'rb')")
        self.read = stream.read
        self.conversation = link.Conversation()
        self.data = b""
        self.version = 0

    def __enter__(self) -> "_Handover":
        if on_trial():  # The updater would serve us only after the trial, which waits for us.
            raise _error("busy", "put off: this version is still on trial")
        if _Handover.is_under_way:
            raise _error("busy", "put off: this app is handing over another update")
        _Handover.is_under_way = True
        return self

    def __exit__(self, kind: "Any", *_: object) -> None:
        _Handover.is_under_way = False
        if kind is not None:  # If the queue is full, the receiver's own limits free the updater.
            self.conversation.put(link.ABANDON, b"")

    def take(self, data: "Any") -> None:
        if not isinstance(data, _BYTES):
            fix = "open a file with 'rb', and give an asynchronous stream to ainstall()"
            raise TypeError(f"the stream must give bytes: {fix}")
        self.data = bytes(data)

    def steps(self) -> "Iterator[int]":
        """Yield how many bytes to read and take(), or 0 to wait for the conversation."""
        start = b""
        while len(start) < link.START_BYTES:
            yield link.START_BYTES - len(start)
            if not self.data:
                break
            start += self.data
        kind, self.data, has_ended = link.START, start, False
        while not (answer := self.conversation.answer()):
            if has_ended or not self.conversation.put(kind, self.data):
                yield 0
            elif kind == link.END:
                has_ended = True
            else:
                yield link.DATA_BYTES
                kind = link.MORE if self.data else link.END
        self.version, reason, text = answer
        if reason:
            raise _error(reason, text)


def install(stream: object) -> int:
    with _Handover(stream) as handover:
        poller = select.poll()
        poller.register(handover.conversation, select.POLLIN)  # type: ignore[arg-type]
        for wanted in handover.steps():
            if not wanted:
                poller.poll()
                continue
            while (data := handover.read(wanted)) is None:
                time.sleep_ms(_RETRY_MS)
            handover.take(data)
        return handover.version


async def ainstall(stream: object) -> int:
    import asyncio

    from lions._wait import readable

    with _Handover(stream) as handover:
        for wanted in handover.steps():
            if not wanted:
                await readable(handover.conversation)
                continue
            while (data := handover.read(wanted)) is None:
                await asyncio.sleep_ms(_RETRY_MS)
            if hasattr(data, "send"):
                data = await data
            await asyncio.sleep_ms(0)  # A stream that is always ready must not starve other tasks.
            handover.take(data)
        return handover.version
