"""The demonstration site: its files, and the figures behind its status page."""

import asyncio
import gc
import sys
import time

import aiorepl
import lions
import network
from lions import net, timer
from microdot import Request
from static_site import Site

app = Site("/rom/site")


@app.get("/status.json")
def status(_: Request) -> tuple[dict[str, object], dict[str, str]]:
    figures = {
        "board": lions.board,
        "kernel": lions.kernel,
        "python": sys.version.split("; ")[1].split(" on ")[0],
        "address": network.LAN().ipconfig("addr4"),
        "time": time.time(),
        "uptime_s": timer.time_ns() // 1_000_000_000,
        "heap_used": gc.mem_alloc(),
        "heap_free": gc.mem_free(),
        "requests": app.requests_served,
        "network": net.counters(),
    }
    return figures, {"Cache-Control": "no-store"}


print("Serving. This prompt runs beside the site: try app.requests_served")
print("Ctrl-C stops the site; Ctrl-D then starts it again.")
asyncio.create_task(aiorepl.task())
app.run(port=80)
