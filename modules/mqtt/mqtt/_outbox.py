"""Messages on a disk that the broker does not have yet. docs/reference/formats.md has the layout.

Messages are numbered, and are only ever appended, to files that are named by their first number.
One more file says which number is the next to send.
"""

import asyncio
import errno
import struct
from binascii import crc32

from lions import fs
from mqtt._log import Complaints
from mqtt._packets import Message, MQTTError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_POLICIES = ("drop_oldest", "refuse")
_BYTES_MIN = 1024
_SEGMENTS_MIN = 8  # so that making room drops at most an eighth
_SEGMENT_BYTES_MAX = 32 * 1024
_ENDING = ".msg"
_CURSOR = "next"
_FRAME_BYTES = 8


class OutboxFull(MQTTError):
    pass


def _framed(body: bytes) -> bytes:
    sized = struct.pack("<I", len(body)) + body
    return struct.pack("<I", crc32(sized)) + sized


def _bodies(data: bytes, count_max: int) -> list[bytes]:
    """Up to the first record that is cut short or corrupt."""
    found: list[bytes] = []
    start = 0
    while len(found) < count_max and len(data) - start >= _FRAME_BYTES:
        checksum, size = struct.unpack_from("<II", data, start)
        end = start + _FRAME_BYTES + size
        if end > len(data) or crc32(data[start + 4 : end]) != checksum:
            break
        found.append(data[start + _FRAME_BYTES : end])
        start = end
    return found


def _span(bodies: list[bytes]) -> int:
    return sum(_FRAME_BYTES + len(body) for body in bodies)


def _record(message: Message) -> bytes:
    # A broker may hang up on these, and the message would then block the queue for good.
    if any(each < " " or "\x7f" <= each <= "\x9f" for each in message.topic):
        raise ValueError(f"the topic {message.topic!r} has a control character")
    topic = message.topic.encode()
    return _framed(struct.pack("<BH", message.retain, len(topic)) + topic + message.payload)


def _message(body: bytes) -> Message:
    retain, topic_bytes = struct.unpack_from("<BH", body)
    return Message(body[3 : 3 + topic_bytes].decode(), body[3 + topic_bytes :], 1, retain)


class Outbox:
    """A folder of its own, for one client. It is read when that client starts."""

    def __init__(
        self, folder: str, bytes_max: int = 1024 * 1024, when_full: str = "drop_oldest"
    ) -> None:
        if when_full not in _POLICIES:
            raise ValueError(f"when_full must be 'drop_oldest' or 'refuse', not {when_full!r}")
        if bytes_max < _BYTES_MIN:
            raise ValueError(f"bytes_max must be at least {_BYTES_MIN}")
        self.folder = str(folder)
        self.bytes_max = bytes_max
        self.when_full = when_full
        self.dropped = 0
        self.complaints = Complaints(f"outbox {self.folder}")
        self._lock = asyncio.Lock()
        self._is_loaded = False  # What follows is read again after any write that did not finish.
        self._segments: list[list[int]] = []  # the first number and the bytes of each file
        self._may_append = False  # to the last of them
        self._head = self._end = 0  # the numbers of the next to send, and the next to store
        self._place = (-1, -1, 0)  # a file, a number in it, and that message's offset

    @property
    def waiting(self) -> int:
        """How many messages the broker does not have yet."""
        return self._end - self._head

    def is_settled(self) -> bool:
        return self._is_loaded and not self.waiting and not self._lock.locked()

    def may_have_more(self) -> bool:
        return not self._is_loaded or self.waiting > 0

    async def load(self) -> None:
        async with self._lock:
            await self._load()

    async def put(self, message: Message) -> None:
        record = _record(message)
        if len(record) > self.bytes_max:
            raise ValueError(f"the message is {len(record)} bytes; bytes_max is {self.bytes_max}")
        async with self._lock:
            await self._load()
            await self._make_room(len(record))
            most = min(self.bytes_max // _SEGMENTS_MIN, _SEGMENT_BYTES_MAX)
            appends = self._may_append and self._segments[-1][1] + len(record) <= most
            self._is_loaded = False
            if not appends:
                self._segments.append([self._end, 0])
            await self._write(self._path(self._segments[-1][0]), "ab" if appends else "wb", record)
            self._segments[-1][1] += len(record)
            self._end += 1
            self._is_loaded = self._may_append = True

    async def peek(self, count_max: int) -> tuple[int, list[Message]]:
        """Return the number of the oldest message, and some messages from that one on."""
        async with self._lock:
            await self._load()
            while self.waiting:
                await self._remove_sent()
                first, end = self._segments[0][0], self._end_of_first()
                is_known = self._place[:2] == (first, self._head)
                skipped, offset = (0, self._place[2]) if is_known else (self._head - first, 0)
                data = await self._read(self._path(first), offset)
                bodies = _bodies(data, skipped + min(count_max, end - self._head))
                if found := bodies[skipped:]:
                    self._place = (first, self._head + len(found), offset + _span(bodies))
                    return self._head, [_message(body) for body in found]
                self._may_append = False
                self._drop_to(end, "its file is corrupt")
            return self._head, []

    async def advance(self, number: int) -> None:
        """The broker has all before this number."""
        async with self._lock:
            self._head = max(self._head, number)
            if self._is_loaded:  # First, since it makes room on a full disk.
                await self._remove_sent()
            await self._write(self._cursor_path(), "wb", _framed(struct.pack("<Q", self._head)))

    def _path(self, first: int) -> str:
        return f"{self.folder}/{first:08x}{_ENDING}"

    def _cursor_path(self) -> str:
        return f"{self.folder}/{_CURSOR}"

    async def _read(self, path: str, offset: int = 0) -> "Any":
        try:
            async with await fs.open(path, "rb") as file:
                file.seek(offset)
                return await file.read()
        except OSError as error:
            if error.errno != errno.ENOENT:
                raise
            return b""

    async def _write(self, path: str, mode: str, data: bytes) -> None:
        async with await fs.open(path, mode) as file:
            await file.write(data)

    async def _list_segments(self) -> list[list[int]]:
        try:
            names = await fs.listdir(self.folder)
        except OSError as error:
            if error.errno != errno.ENOENT:
                raise
            await fs.mkdir(self.folder)
            return []
        stems = [name[: -len(_ENDING)] for name in names if name.endswith(_ENDING)]
        firsts = [int(stem, 16) for stem in stems if len(stem) > 7 and _is_hexadecimal(stem)]
        return [[first, (await fs.stat(self._path(first)))[6]] for first in sorted(firsts)]

    async def _load(self) -> None:
        if self._is_loaded:
            return
        segments = await self._list_segments()
        for body in _bodies(await self._read(self._cursor_path()), 1):
            self._head = max(self._head, int.from_bytes(body, "little"))
        end, self._may_append = 0, False
        if segments:
            first, size = segments[-1]
            bodies = _bodies(await self._read(self._path(first)), size)
            self._head, end = max(self._head, segments[0][0]), first + len(bodies)
            is_whole = _span(bodies) == size
            self._may_append = is_whole and end > first and end >= self._head
            if not is_whole:
                self.complaints.once("its last file ends in a message that is cut short or corrupt")
            if not bodies:  # The next file would have its name.
                await fs.remove(self._path(segments.pop()[0]))
        self._segments, self._end = segments, max(end, self._head)
        self._place = (-1, -1, 0)
        self._is_loaded = True

    def _end_of_first(self) -> int:
        return self._segments[1][0] if len(self._segments) > 1 else self._end

    async def _remove_first(self) -> None:
        self._is_loaded = False
        try:
            await fs.remove(self._path(self._segments[0][0]))
        except OSError as error:
            if error.errno != errno.ENOENT:
                raise
        self._segments.pop(0)
        self._may_append = self._may_append and bool(self._segments)
        self._is_loaded = True

    async def _remove_sent(self) -> None:
        """The last file stays, to be appended to."""
        while len(self._segments) > 1 and self._end_of_first() <= self._head:
            await self._remove_first()

    def _drop_to(self, number: int, reason: str) -> None:
        self.dropped += number - self._head
        self._head = number
        self.complaints.once(f"dropped a message: {reason}")

    async def _make_room(self, size: int) -> None:
        while sum(used for _, used in self._segments) + size > self.bytes_max:
            if (end := self._end_of_first()) > self._head:
                if self.when_full == "refuse":
                    raise OutboxFull(f"the outbox has reached its {self.bytes_max} bytes")
                self._drop_to(end, "the outbox has reached bytes_max")
            await self._remove_first()


def _is_hexadecimal(text: str) -> bool:
    return not text.strip("0123456789abcdef")
