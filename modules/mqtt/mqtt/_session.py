"""What outlasts a connection: requests under way, subscriptions, and unread messages."""

import asyncio

from mqtt import _packets
from mqtt._log import Complaints
from mqtt._packets import Message, MQTTError

_MESSAGE_OVERHEAD_BYTES = 256  # of heap, for the objects that hold a topic and a payload


def _heap_bytes(message: Message) -> int:
    return _MESSAGE_OVERHEAD_BYTES + len(message.topic) + len(message.payload)


class Request:
    """A packet to send. With an id, it is sent on each connection until it is answered."""

    def __init__(self, packet_id: int, packet: bytes) -> None:
        self.packet_id = packet_id
        self.packet = packet
        self.sent = False
        self.answer: bytes | None = None


class Session:
    def __init__(self, queue_max: int, queue_bytes_max: int, complaints: Complaints) -> None:
        self.queue_max = queue_max
        self.requests: list[Request] = []
        self.subscriptions: dict[str, int] = {}
        self.inbox: list[tuple[int, Message]] = []  # each with the id to acknowledge, or 0
        self.urgent: list[bytes] = []  # for this connection only, ahead of the requests
        self.dropped = 0
        self.failure: MQTTError | None = None
        self._queue_bytes_max = queue_bytes_max
        self._complaints = complaints
        self._inbox_bytes = 0
        self._last_id = 0
        self._changed = asyncio.Event()

    def notify(self) -> None:
        self._changed.set()
        self._changed.clear()

    def check(self) -> None:
        if self.failure:
            raise MQTTError(*self.failure.args)

    async def change(self) -> None:
        """Wait for the next notify. Raises once the client has stopped."""
        self.check()
        await self._changed.wait()

    def new_id(self) -> int:
        while True:
            self._last_id = self._last_id % 0xFFFF + 1
            if all(request.packet_id != self._last_id for request in self.requests):
                return self._last_id

    def resume(self, broker_remembers: bool) -> None:
        self.inbox = [(0, message) for _, message in self.inbox]
        self.urgent = [
            _packets.subscribe(self.new_id(), pattern, qos)
            for pattern, qos in self.subscriptions.items()
            if not broker_remembers
        ]
        for request in self.requests:
            first_byte = request.packet[0]
            if request.sent and request.packet_id and first_byte & 0xF0 == _packets.PUBLISH:
                request.packet = bytes([first_byte | _packets.DUPLICATE]) + request.packet[1:]
            request.sent = False

    async def perform(self, packet_id: int, packet: bytes) -> bytes:
        """Return the answer's body. A caller that is cancelled withdraws its request."""
        while len(self.requests) >= self.queue_max:
            await self.change()
        request = Request(packet_id, packet)
        self.requests.append(request)
        self.notify()
        try:
            while request.answer is None:
                await self.change()
            return request.answer
        finally:
            self.finish(request, b"")

    def finish(self, request: Request, answer: bytes) -> None:
        if request.answer is None:
            request.answer = answer
            self.requests.remove(request)
            self.notify()

    def send_urgently(self, packet: bytes) -> None:
        self.urgent.append(packet)
        self.notify()

    def take(self, position: int = 0) -> Message:
        """Acknowledging only now lets the broker's own window hold further messages back."""
        packet_id, message = self.inbox[position]
        if packet_id:  # This comes first, so that a MemoryError leaves the message in the inbox.
            self.urgent.append(_packets.puback(packet_id))
        self.inbox.pop(position)
        self._inbox_bytes -= _heap_bytes(message)
        self.notify()
        return message

    async def deliver(self, packet_id: int, message: Message) -> None:
        # The answer to a request is behind this message, and the reader may be waiting for it.
        # The inbox then has to grow past queue_max.
        while len(self.inbox) >= self.queue_max and not self._expects_answer():
            await self.change()
        self.inbox.append((packet_id, message))
        self._inbox_bytes += _heap_bytes(message)
        self.notify()
        while len(self.inbox) > self.queue_max and self._inbox_bytes > self._queue_bytes_max:
            at_qos_0 = (index for index, (_, each) in enumerate(self.inbox) if not each.qos)
            self.take(next(at_qos_0, 0))
            self.count_drop("the unread messages have reached queue_bytes_max")

    def count_drop(self, reason: str) -> None:
        self.dropped += 1
        self._complaints.once(f"dropped a message: {reason}")

    def _expects_answer(self) -> bool:
        return any(request.packet_id for request in self.requests)
