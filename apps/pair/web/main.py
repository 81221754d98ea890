"""Serves the newest reading."""

import asyncio
import json

import machine
from lions import channel, system
from microdot import Microdot, Request

app = Microdot()
newest: dict[str, object] = {}


@app.get("/")
async def index(request: Request) -> dict[str, object]:
    return {"reading": newest, "restarts": {each.name: each.restarts for each in system.domains()}}


@app.get("/crash")
async def crash(request: Request) -> None:
    machine.mem32[0] = 0


async def follow() -> None:
    async for message in channel.open("readings"):
        newest.update(json.loads(message))


async def main() -> None:
    asyncio.create_task(follow())
    await app.start_server(port=80)


asyncio.run(main())
