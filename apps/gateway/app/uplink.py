"""Publishes the state of each device by MQTT. While the broker is away, nothing piles up."""

import asyncio
import json

import mqtt
import settings
from source import Source

STATUS_TOPIC = f"{settings.TOPIC}/status"
KEEPALIVE_S = 10
RETRY_MAX_S = 5


class Uplink(Source):
    def __init__(self) -> None:
        super().__init__("broker", "Broker", "MQTT", {"published": "messages"})
        self._client: mqtt.Client | None = None
        self._published = 0

    def status(self) -> dict[str, object]:
        """The client reconnects by itself, and a call waits meanwhile, so no exception tells."""
        if self._client and not self._client.connected and (error := self._client.last_error):
            self.fail("the broker hung up" if isinstance(error, EOFError) else error)
        return super().status()

    async def _publish(self, client: mqtt.Client, sources: list[Source]) -> None:
        announced = 0
        while True:
            if announced != client.connections:  # The broker has published our will since.
                announced = client.connections
                await client.publish(STATUS_TOPIC, "online", qos=1, retain=True)
            for source in sources:
                topic = f"{settings.TOPIC}/{source.name}"
                await client.publish(topic, json.dumps(source.status()), qos=1, retain=True)
                self._published += 1
                self.report((self._published,))
            await asyncio.sleep_ms(settings.PERIOD_MS)

    async def run(self, sources: list[Source]) -> None:
        while True:
            try:
                self._client = mqtt.Client(
                    settings.BROKER_HOST,
                    settings.BROKER_PORT,
                    will=mqtt.Message(STATUS_TOPIC, "offline", retain=True),
                    keepalive=KEEPALIVE_S,
                    retry_max_s=RETRY_MAX_S,
                )
                async with self._client as client:
                    await self._publish(client, sources)
            except (mqtt.MQTTError, MemoryError) as error:
                self.fail(error)
            await asyncio.sleep(RETRY_MAX_S)
