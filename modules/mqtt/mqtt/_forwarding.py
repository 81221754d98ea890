"""Sends what is in an outbox, oldest first, for as long as its client lasts."""

import asyncio

from mqtt import _packets
from mqtt._packets import MQTTError
from mqtt._session import Request, Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mqtt import Client
    from mqtt._outbox import Outbox

_BATCH_MESSAGES = 16  # A power cut can have this many sent twice.
_TROUBLE_PAUSE_MS = 1000


async def _send_batch(outbox: "Outbox", session: Session) -> None:
    number, messages = await outbox.peek(_BATCH_MESSAGES)
    requests = []
    for message in messages:
        packet_id = session.new_id()
        requests.append(Request(packet_id, _packets.publish(packet_id, message)))
    session.requests.extend(requests)
    answered = 0
    try:
        session.notify()
        while answered < len(requests):
            if requests[answered].answer is None:
                await session.change()
            else:
                answered += 1
    finally:
        for request in requests:
            session.finish(request, b"")
        if answered:
            await outbox.advance(number + answered)


async def forward(outbox: "Outbox", session: Session, client: "Client") -> None:
    has_looked = False
    while not session.failure:
        try:
            if not has_looked:  # So `waiting` is true even while the broker is away.
                await outbox.load()
                has_looked = True
            elif client.connected and outbox.may_have_more():
                await _send_batch(outbox, session)
            else:
                session.notify()  # for flush()
                await session.change()
        except MQTTError:
            return
        except MemoryError:
            await asyncio.sleep_ms(_TROUBLE_PAUSE_MS)
        except OSError as error:
            client.last_error = error
            outbox.complaints.once(f"will try again: {error}")
            await asyncio.sleep_ms(_TROUBLE_PAUSE_MS)
