"""Logs a reading each second. GET / lists the files, and GET /NAME gives one.

The list is a page for a browser, and JSON for any other client.
"""

import asyncio
import gc
import time
from datetime import datetime

import settings
from microdot import Microdot, Request
from microdot.utemplate import Template
from rotating_log import RotatingLog

from lions import fs, http, timer

COLUMNS = ("time", "uptime_ms", "heap_free")

log = RotatingLog("/data", ",".join(COLUMNS) + "\n", settings.FILE_BYTES_MAX, settings.FILES_KEPT)
app = Microdot()
Template.initialize("/rom")
newest: tuple[int, ...] = ()
problem = ""


def read_sensors() -> tuple[int, ...]:
    """This board has none, so it reads itself."""
    return time.time(), time.ticks_ms(), gc.mem_free()


async def page() -> str:
    files = await log.sizes()
    files.reverse()
    return Template("page.html").render(
        files=files,
        files_kept=settings.FILES_KEPT,
        reading=list(zip(COLUMNS, newest)),
        taken=datetime.fromtimestamp(newest[0]) if newest else None,
        problem=problem,
    )


@app.get("/")
async def index(request: Request) -> object:
    headers = {"Vary": "Accept", "Cache-Control": "no-store"}
    try:
        if "text/html" in request.headers.get("Accept", ""):
            return await page(), headers | {"Content-Type": "text/html; charset=utf-8"}
        return await log.names(), headers
    except OSError as error:
        return f"The disk has failed: {error}\n", 503


@app.get("/<name>")
async def download(_: Request, name: str) -> object:
    if name in await log.names():
        try:
            async with await fs.open(f"{log.folder}/{name}", "rb") as file:
                return await file.read(), {"Content-Type": "text/csv"}
        except OSError as error:
            print(f"could not read {name}: {error}")
    return "No such log\n", 404


async def log_reading() -> None:
    global newest, problem
    newest = read_sensors()
    try:
        await log.append(",".join(str(value) for value in newest) + "\n")
        problem = ""
    except OSError as error:
        problem = str(error)
        print(f"a reading was lost: {error}")


async def record() -> None:
    period = timer.Period(settings.PERIOD_NS)
    while True:
        try:
            await log_reading()
            await period.wait()
        except MemoryError:
            print("a reading was lost: the heap is full")
            await asyncio.sleep_ms(settings.PERIOD_NS // 1_000_000)


http.serve(app, port=80, tasks=[record()])
