"""Sends the outbox to the server, oldest first, until each sale has been answered.

A sale leaves the outbox only with its answer, so none is lost. If the answer is lost instead, the
sale goes again under the same identifier, and the server knows it.
"""

import asyncio
import errno

import settings
from outbox import Outbox

HEARTBEAT_S = 4
LINE_BYTES_MAX = 200


class Uplink:
    def __init__(self, outbox: Outbox) -> None:
        self.is_up = False
        self._outbox = outbox
        self._has_work = asyncio.Event()
        self._answered = asyncio.Event()
        self._last: tuple[str, bool, str] = ("", False, "")

    async def outcome(self, name: str) -> tuple[bool, str]:
        """Wait for that sale's answer. Return whether it was charged, and the text."""
        self._has_work.set()
        while self._last[0] != name:
            self._answered.clear()
            await self._answered.wait()
        return self._last[1:]

    async def _exchange(self, stream: asyncio.Stream, line: bytes, codes: bytes) -> bytes:
        """Send a line, and return the first from the server whose code starts with one of these."""
        stream.write(line)
        await stream.drain()
        while True:
            reply = b""
            while not reply.endswith(b"\n"):
                byte = await stream.read(1)
                if not byte or len(reply) > LINE_BYTES_MAX:
                    raise OSError(errno.ECONNRESET)
                reply += byte
            if reply[:1] in codes and reply[:3].isdigit():
                return reply

    async def _converse(self, stream: asyncio.Stream) -> None:
        """One sale at a time, so the next answer on this connection can only be that one's."""
        while True:
            self._has_work.clear()
            name = self._outbox.names[0] if self._outbox.names else None
            line, codes = (await self._outbox.line(name), b"24") if name else (b"200 0 0\n", b"1")
            reply = await asyncio.wait_for(self._exchange(stream, line, codes), settings.ANSWER_S)
            self.is_up = True
            if name:
                await self._outbox.remove(name)
                text = "".join(chr(byte) for byte in reply[4:] if 32 <= byte < 127)
                print(f"{'charged' if reply[:1] == b'2' else 'refused'} {line.decode().split()[1]}")
                self._last = (name, reply[:1] == b"2", text)
                self._answered.set()
                continue
            try:
                await asyncio.wait_for(self._has_work.wait(), HEARTBEAT_S)
            except asyncio.TimeoutError:
                pass

    async def run(self) -> None:
        while True:
            try:
                connecting = asyncio.open_connection(*settings.SERVER)
                stream, _ = await asyncio.wait_for(connecting, settings.ANSWER_S)
                try:
                    await self._converse(stream)
                finally:
                    await stream.wait_closed()
            except (OSError, asyncio.TimeoutError):
                self.is_up = False
            await asyncio.sleep(settings.RETRY_S)
