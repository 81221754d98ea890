"""Stores each message on readings/SENSOR/NUMBER in Redis, and then publishes counts/SENSOR.

A reading that arrives twice has the same number, and so is stored once.
"""

import asyncio
import os
import sys

import mqtt
from resp import Redis

from lions import system

VICTIMS = {"m": "mosquitto", "r": "redis"}


async def kill_at_a_key() -> None:
    keyboard = asyncio.StreamReader(sys.stdin.buffer)
    while True:
        if name := VICTIMS.get(chr((await keyboard.read(1))[0])):
            system.restart(name)
            print("killed", name)


async def record() -> None:
    redis = Redis(os.environ["REDIS"])
    # The broker keeps readings for this session while the recorder is not connected. A killed
    # broker closes no connection, so it is the keep-alive that notices.
    async with mqtt.Client(
        os.environ["MOSQUITTO"],
        client_id="recorder",
        clean_session=False,
        keepalive=5,
        retry_max_s=2,
    ) as broker:
        await broker.subscribe("readings/+/+", qos=1)
        print("recording; press m to kill mosquitto, or r to kill Redis")
        async for message in broker:
            _, sensor, number = message.topic.split("/")
            await redis.call("HSET", f"readings:{sensor}", number, message.payload)
            count = await redis.call("HLEN", f"readings:{sensor}")
            assert isinstance(count, int)
            await broker.publish(f"counts/{sensor}", str(count), qos=1, retain=True)
            print(f"recorded {number} of {sensor}, which has {count}")


async def main() -> None:
    await asyncio.gather(record(), kill_at_a_key())


asyncio.run(main())
