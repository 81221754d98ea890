"""An asyncio client of MQTT 3.1.1 that stays connected.

async with mqtt.Client("10.0.2.2") as client:
    await client.subscribe("lamp/set", qos=1)
    async for message in client:
        await client.publish("lamp/state", message.payload, retain=True)
"""

import asyncio
import binascii
import random
import time

from lions import _heap
from lions.entropy import unique_bytes
from mqtt import _packets
from mqtt._connection import HEAP_WAS_FULL, Connection
from mqtt._log import Complaints
from mqtt._packets import Message, MQTTError
from mqtt._session import Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mqtt._outbox import Outbox as Outbox
    from mqtt._outbox import OutboxFull as OutboxFull

__all__ = ["Client", "MQTTError", "Message"]

_CLOSE_TIMEOUT_S = 2
_FULL_HEAP_PAUSE_MS = 250
_SUBSCRIPTION_REFUSED = b"\x80"
# Trying again cannot help with these, unlike 3, "server unavailable".
_REFUSALS = {
    1: "it does not speak MQTT 3.1.1",
    2: "the client id is not allowed",
    4: "bad user name or password",
    5: "not authorised",
}


def __getattr__(name: str) -> object:
    """A client with no outbox does not pay for one, or for lions.fs."""
    if name not in ("Outbox", "OutboxFull"):
        raise AttributeError(f"module 'mqtt' has no attribute {name!r}")
    from mqtt import _outbox

    return getattr(_outbox, name)


def _default_tls_context() -> object:
    import ssl

    return ssl.create_default_context()


class Client:
    def __init__(
        self,
        host: str,
        port: int | None = None,
        *,
        client_id: str | None = None,
        user: str | None = None,
        password: bytes | str | None = None,
        ssl: object = None,
        keepalive: int = 60,
        will: Message | None = None,
        clean_session: bool = True,
        queue_max: int = 64,
        queue_bytes_max: int | None = None,
        packet_bytes_max: int = 65536,
        connect_timeout_s: float = 15,
        retry_min_s: float = 0.5,
        retry_max_s: float = 30,
        outbox: "Outbox | None" = None,
    ) -> None:
        if client_id is None:
            if not clean_session:
                raise ValueError("a session that is kept needs a client_id")
            client_id = "lionpy" + binascii.hexlify(unique_bytes(8)).decode()
        if queue_max < 1 or not 0 < retry_min_s <= retry_max_s:
            raise ValueError("queue_max must be positive, and 0 < retry_min_s <= retry_max_s")
        if queue_bytes_max is None:
            queue_bytes_max = _heap.total_bytes() // 4
        self.connected = False
        self.connections = 0
        self.last_error: Exception | None = None
        self._address = (host, port or (8883 if ssl else 1883))
        self._tls = _default_tls_context() if ssl is True else ssl
        self._greeting = _packets.connect(client_id, clean_session, keepalive, will, user, password)
        self._keepalive_s = keepalive
        self._packet_bytes_max = packet_bytes_max
        self._connect_timeout_s = connect_timeout_s
        self._retry_s = (retry_min_s, retry_max_s)
        self._complaints = Complaints(f"broker {host} port {self._address[1]}")
        self._session = Session(queue_max, queue_bytes_max, self._complaints)
        self._task: asyncio.Task | None = None
        self._outbox = outbox
        self._forwarder: asyncio.Task | None = None
        self._closing = False

    @property
    def dropped(self) -> int:
        """How many incoming messages were too large, or found the queue at `queue_bytes_max`."""
        return self._session.dropped

    async def connect(self) -> None:
        """Wait until there is a connection. The other methods need not wait for this."""
        self._start()
        while not self.connected:
            await self._session.change()

    async def publish(
        self, topic: str, payload: bytes | str = b"", qos: int = 0, retain: bool = False
    ) -> None:
        """Wait until the message is on its way or, at QoS 1, until the broker or outbox has it."""
        packet_id = self._session.new_id() if qos else 0
        message = Message(topic, payload, qos, retain)
        packet = _packets.publish(packet_id, message)
        if not (qos and self._outbox):
            await self._perform(packet_id, packet)
            return
        self._check_size(packet)
        self._start()
        self._session.check()
        try:
            await self._outbox.put(message)
        finally:  # It may be stored even if this task is cancelled.
            self._session.notify()

    async def flush(self) -> None:
        """Wait until the broker has all that is in the outbox."""
        self._start()
        while self._outbox and not self._outbox.is_settled():
            await self._session.change()

    async def subscribe(self, pattern: str, qos: int = 0) -> None:
        packet_id = self._session.new_id()
        answer = await self._perform(packet_id, _packets.subscribe(packet_id, pattern, qos))
        if answer == _SUBSCRIPTION_REFUSED:
            raise MQTTError(f"the broker refused the subscription to {pattern!r}")
        self._session.subscriptions[pattern] = qos

    async def unsubscribe(self, pattern: str) -> None:
        packet_id = self._session.new_id()
        await self._perform(packet_id, _packets.unsubscribe(packet_id, pattern))
        self._session.subscriptions.pop(pattern, None)

    async def receive(self) -> Message:
        self._start()
        while not self._session.inbox:
            await self._session.change()
        return self._session.take()

    async def close(self) -> None:
        """Disconnect for good, without the will. Calls that are waiting raise MQTTError."""
        was_closing, self._closing = self._closing, True
        try:
            if self._task and self.connected and not was_closing:
                self._session.send_urgently(_packets.packet(_packets.DISCONNECT))
                await asyncio.wait_for(self._disconnection(), _CLOSE_TIMEOUT_S)
        except (asyncio.TimeoutError, MQTTError):
            pass
        finally:
            if self._task:
                self._task.cancel()
            self._stop(MQTTError("the client is closed"))
        if self._forwarder and not was_closing:
            await self._forwarder  # It notes what the broker has, so that none is sent twice.

    async def __aenter__(self) -> "Client":
        if self._outbox:  # It must take messages even if the broker is away from the start.
            self._start()
            return self
        try:
            await self.connect()
        except BaseException:
            await self.close()
            raise
        return self

    async def __aexit__(self, *details: object) -> None:
        await self.close()

    def __aiter__(self) -> "Client":
        return self

    async def __anext__(self) -> Message:
        try:
            return await self.receive()
        except MQTTError:
            if self._closing:
                raise StopAsyncIteration
            raise

    def _start(self) -> None:
        if self._task is None and not self._closing:
            self._task = asyncio.create_task(self._stay_connected())
            if self._outbox:
                from mqtt._forwarding import forward

                self._forwarder = asyncio.create_task(forward(self._outbox, self._session, self))

    def _stop(self, failure: MQTTError) -> None:
        self._session.failure = self._session.failure or failure
        self._session.notify()

    async def _disconnection(self) -> None:
        while self.connected:
            await self._session.change()

    def _check_size(self, packet: bytes) -> None:
        if len(packet) > self._packet_bytes_max:
            limit = self._packet_bytes_max
            raise ValueError(f"the packet is {len(packet)} bytes; the limit is {limit}")

    async def _perform(self, packet_id: int, packet: bytes) -> bytes:
        self._check_size(packet)
        self._start()
        return await self._session.perform(packet_id, packet)

    async def _stay_connected(self) -> None:
        delay_s = self._retry_s[0]
        while not (self._closing or self._session.failure):
            try:
                delay_s = await self._take_turn(delay_s)
            except MemoryError:
                self.last_error = HEAP_WAS_FULL
                await asyncio.sleep_ms(_FULL_HEAP_PAUSE_MS)

    async def _take_turn(self, delay_s: float) -> float:
        """Connect, serve until that fails, and pause. Return the delay for the next turn."""
        start_ms, connections = time.ticks_ms(), self.connections
        try:
            failure = await self._connect_once()
        except Exception as error:
            failure = error
        self.last_error = failure or self.last_error
        if not failure or self._closing or self._session.failure:
            return delay_s
        # A broker that accepts and then hangs up at once must not be hammered either.
        had_connected = self.connections > connections
        lasted_s = time.ticks_diff(time.ticks_ms(), start_ms) / 1000
        if had_connected and lasted_s > self._retry_s[1]:
            delay_s = self._retry_s[0]
            self._complaints.forget()
        self._complaints.retrying(failure, had_connected)
        await asyncio.sleep(delay_s * random.uniform(0.5, 1))  # so that boards spread out
        return min(2 * delay_s, self._retry_s[1])

    async def _connect_once(self) -> Exception | None:
        """Raise what prevents a connection. Return what ended one, unless that was DISCONNECT."""
        opening = asyncio.open_connection(*self._address, ssl=self._tls)
        stream, _ = await asyncio.wait_for(opening, self._connect_timeout_s)
        try:
            remembered = await asyncio.wait_for(self._greet(stream), self._connect_timeout_s)
            self._session.resume(remembered)
            self.connected = True
            self.connections += 1
            self._session.notify()
            limits = self._keepalive_s, self._packet_bytes_max
            return await Connection(stream, self._session, *limits).run()
        finally:
            self.connected = False
            self._session.notify()
            await stream.wait_closed()

    async def _greet(self, stream: asyncio.Stream) -> bool:
        """Return whether the broker still has this client's session."""
        stream.write(self._greeting)
        await stream.drain()
        first_byte, length, flags, code = await stream.readexactly(4)
        if (first_byte, length) != (_packets.CONNACK, 2):
            raise MQTTError("the server is not an MQTT broker")
        if code:
            reason = _REFUSALS.get(code, "it is unavailable")
            error = MQTTError(f"the broker refused the connection: {reason}")
            if code in _REFUSALS:
                self._stop(error)
            raise error
        return bool(flags & 1)
