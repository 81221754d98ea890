"""What Microdot takes for a socket: a request's body, or the whole connection after an upgrade."""

import asyncio
import errno

from microdot.microdot import HTTPException

from lions.http._client import Client

_PIECE_BYTES = 16384
_READS_PER_TURN = 16  # A fast client's bytes are always there, and other tasks must still run.


class Stream(Client):
    bytes_left = 0  # before the body is over its limit
    fills_reads = True
    is_raw = False
    peer: object = None
    _reads = 0
    _unread = b""
    _unsent = b""

    def get_extra_info(self, name: str) -> object:
        return {"peername": self.peer}[name]

    def unread(self, data: bytes) -> None:
        self._unread = data + self._unread

    def _take_body(self, size: int) -> bytes | None:
        try:
            data = self.exchange.read(size)
        except ValueError:
            raise HTTPException(400, "Bad request")
        except OSError as error:
            if error.errno == errno.ETIMEDOUT:
                raise HTTPException(408, "Request timeout")
            raise HTTPException(400, "The request was cut short")
        self.bytes_left -= len(data or b"")
        if self.bytes_left < 0:
            raise HTTPException(413, "Payload too large")
        return data

    async def _read_some(self, size: int) -> bytes:
        self._reads += 1
        if self._reads % _READS_PER_TURN == 0:
            await asyncio.sleep_ms(0)
        if self._unread:
            data, self._unread = self._unread[:size], self._unread[size:]
            return data
        take = self.exchange.read if self.is_raw else self._take_body
        while (taken := take(min(size, _PIECE_BYTES))) is None:
            await self.news()
        return taken

    async def read_up_to(self, size: int) -> bytes:
        """Less only at the end."""
        pieces = []
        while size and (piece := await self._read_some(size if size > 0 else _PIECE_BYTES)):
            pieces.append(piece)
            size -= len(piece)
        return pieces[0] if len(pieces) == 1 else b"".join(pieces)

    async def read(self, size: int = -1) -> bytes:
        # Microdot's parsers of forms and of a WebSocket's two-byte header break on a short read.
        if size <= 2 or (self.fills_reads and not self.is_raw):
            return await self.read_up_to(size)
        return await self._read_some(size)

    async def readinto(self, buffer: bytearray | memoryview) -> int:
        data = await self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    async def readexactly(self, size: int) -> bytes:
        data = await self.read_up_to(size)
        if len(data) < size:
            raise OSError(errno.ECONNRESET) if self.is_raw else EOFError()
        return data

    async def readline(self) -> bytes:
        line = b""
        while not line.endswith(b"\n") and (piece := await self._read_some(512)):
            end = piece.find(b"\n") + 1 or len(piece)
            line += piece[:end]
            self.unread(piece[end:])
        return line

    async def awrite(self, data: bytes | bytearray) -> None:
        """A handler that writes to the socket speaks for itself from then on."""
        if not self.is_raw:
            status = bytes(data[9:12])
            self.exchange.take_over(int(status) if status.isdigit() else 200)
            self.is_raw = True
        await self.send(data)

    def write(self, data: bytes) -> None:
        self._unsent += data

    async def drain(self) -> None:
        data, self._unsent = self._unsent, b""
        await self.awrite(data)

    def close(self) -> None:
        pass  # As with asyncio's streams, it takes wait_closed().

    async def wait_closed(self) -> None:
        if self.is_raw and self.exchange.is_open:
            await self.finish()
        self.exchange.abort()
        self.wake()  # Another task may be waiting to read.

    aclose = wait_closed
