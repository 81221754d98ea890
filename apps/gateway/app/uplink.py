"""Publishes by MQTT. While the broker is away, records wait on the disk, and states are dropped."""

import asyncio
import json

import credentials
import mqtt
import settings
from source import Source

from lions import journal

STATUS_TOPIC = f"{settings.TOPIC}/status"
KEEPALIVE_S = 10
RETRY_MAX_S = 5


class Uplink(Source):
    def __init__(self) -> None:
        super().__init__("broker", "Broker", "MQTT", {"published": "messages", "queued": "records"})
        self._outbox = mqtt.Outbox("/data/outbox", bytes_max=16 << 20, when_full="drop_oldest")
        self._client: mqtt.Client | None = None
        self._published = 0

    def status(self) -> dict[str, object]:
        """The client reconnects by itself, and a call waits meanwhile, so no exception tells."""
        if self._client and not self._client.connected and (error := self._client.last_error):
            self.fail("the broker hung up" if isinstance(error, EOFError) else error)
        return super().status()

    async def queue(self, record: dict[str, object]) -> None:
        if not self._client:
            raise OSError("there is no client")
        await self._client.publish(f"{settings.TOPIC}/records", json.dumps(record), qos=1)

    async def _announce(self, client: mqtt.Client) -> None:
        await client.publish(STATUS_TOPIC, "online", retain=True)
        if failure := journal.last_failure():
            text = json.dumps({"time": failure.time, "kind": failure.kind, "text": failure.text})
            await client.publish(f"{settings.TOPIC}/last_failure", text, retain=True)

    async def _publish(self, client: mqtt.Client, sources: list[Source]) -> None:
        announced = 0
        while True:
            await client.connect()
            if announced != client.connections:  # The broker has published our will since.
                announced = client.connections
                await self._announce(client)
            for source in sources:
                topic = f"{settings.TOPIC}/{source.name}"
                await client.publish(topic, json.dumps(source.status()), retain=True)
                self._published += 1
                self.report((self._published, self._outbox.waiting))
            await asyncio.sleep_ms(settings.PERIOD_MS)

    async def run(self, sources: list[Source]) -> None:
        while True:
            try:
                self._client = mqtt.Client(
                    settings.BROKER_HOST,
                    settings.BROKER_PORT,
                    ssl=credentials.context(),
                    will=mqtt.Message(STATUS_TOPIC, "offline", retain=True),
                    keepalive=KEEPALIVE_S,
                    retry_max_s=RETRY_MAX_S,
                    outbox=self._outbox,
                )
                async with self._client as client:
                    await self._publish(client, sources)
            except (mqtt.MQTTError, OSError, ValueError, MemoryError) as error:
                self.fail(error)
            await asyncio.sleep(RETRY_MAX_S)
