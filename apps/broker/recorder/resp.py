"""A small client of Redis's protocol, RESP, for commands whose answer is one value."""

import asyncio

_PATIENCE_S = 10  # A server that is killed in the middle of a command says nothing.
_RETRY_S = 0.2


class RedisError(Exception):
    """The server refused a command."""


def _encode(words: tuple[str | bytes, ...]) -> bytes:
    parts = [word.encode() if isinstance(word, str) else word for word in words]
    counted = [b"$" + str(len(part)).encode() + b"\r\n" + part + b"\r\n" for part in parts]
    return f"*{len(parts)}\r\n".encode() + b"".join(counted)


async def _read_answer(stream: asyncio.Stream) -> int | bytes | None:
    line = await stream.readline()
    if not line.endswith(b"\r\n"):
        raise EOFError
    kind, text = line[:1], line[1:-2]
    if kind == b"+":
        return text
    if kind == b":":
        return int(text)
    if kind == b"$":
        return None if text == b"-1" else (await stream.readexactly(int(text) + 2))[:-2]
    raise RedisError(text.decode() if kind == b"-" else "the answer is not one value")


class Redis:
    """For one task at a time."""

    def __init__(self, host: str, port: int = 6379) -> None:
        self._address = (host, port)
        self._stream: asyncio.Stream | None = None

    async def call(self, *words: str | bytes) -> int | bytes | None:
        """Send the command until it is answered, so it must be one that is safe to repeat."""
        while True:
            try:
                return await asyncio.wait_for(self._exchange(_encode(words)), _PATIENCE_S)
            except (OSError, EOFError, asyncio.TimeoutError):
                await self._disconnect()
            except RedisError as error:
                await self._disconnect()
                if not str(error).startswith("LOADING"):
                    raise
            await asyncio.sleep(_RETRY_S)

    async def _exchange(self, command: bytes) -> int | bytes | None:
        if self._stream is None:
            self._stream, _ = await asyncio.open_connection(*self._address)
        self._stream.write(command)
        await self._stream.drain()
        return await _read_answer(self._stream)

    async def _disconnect(self) -> None:
        stream, self._stream = self._stream, None
        if stream is not None:
            await stream.wait_closed()
