"""Serves the newest reading, and crashes when it is asked to.

GET / is a page for a browser, and for any other client the same JSON as GET /state.
"""

import asyncio
import json

import machine
from microdot import Microdot, Request, redirect, send_file

from lions import channel, http, system

LAST_WORDS_MS = 100

app = Microdot()
newest: dict[str, object] = {}


def wants_page(request: Request) -> bool:
    return "text/html" in request.headers.get("Accept", "")


@app.get("/")
def index(request: Request) -> object:
    if not wants_page(request):
        return state(request)
    page = send_file("/rom/page.html", max_age=0)
    page.headers["Vary"] = "Accept"
    return page


@app.get("/state")
def state(_: Request) -> object:
    restarts = {each.name: each.restarts for each in system.domains()}
    return {"reading": newest, "restarts": restarts}, {"Cache-Control": "no-store"}


async def fault() -> None:
    await asyncio.sleep_ms(LAST_WORDS_MS)
    machine.mem32[0] = 0


@app.route("/crash", methods=["GET", "POST"])
def crash(request: Request) -> object:
    """It answers first, because a browser repeats any request that gets no answer."""
    if request.method != "POST" and wants_page(request):
        return redirect("/", 303)  # Browsers also load addresses ahead of time, and restore tabs.
    asyncio.create_task(fault())
    return "Crashing\n", 202, {"Cache-Control": "no-store", "Connection": "close"}


async def follow() -> None:
    readings = channel.open("readings")
    while True:
        try:
            newest.update(json.loads(await readings.arecv()))
        except MemoryError:
            await asyncio.sleep_ms(100)


http.serve(app, port=80, tasks=[follow()])
