"""Logs a reading each second. GET / lists the files, and GET /NAME gives one."""

import asyncio
import gc
import time

import settings
from lions import fs, timer
from microdot import Microdot, Request
from rotating_log import RotatingLog

log = RotatingLog(
    "/data", "time,uptime_ms,heap_free\n", settings.FILE_BYTES_MAX, settings.FILES_KEPT
)
app = Microdot()


def read_sensors() -> str:
    """This board has none, so it reads itself."""
    return f"{time.time()},{time.ticks_ms()},{gc.mem_free()}\n"


@app.get("/")
async def index(_: Request) -> list[str]:
    return await log.names()


@app.get("/<name>")
async def download(_: Request, name: str) -> object:
    if name in await log.names():
        try:
            async with await fs.open(f"{log.folder}/{name}", "rb") as file:
                return await file.read(), {"Content-Type": "text/csv"}
        except OSError as error:
            print(f"could not read {name}: {error}")
    return "No such log\n", 404


async def record() -> None:
    period = timer.Period(settings.PERIOD_NS)
    while True:
        try:
            await log.append(read_sensors())
        except OSError as error:
            print(f"a reading was lost: {error}")
        await period.wait()


asyncio.create_task(record())
app.run(port=80)
