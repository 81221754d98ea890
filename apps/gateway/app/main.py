"""Reads five field devices, shows them on a live page, records them, and passes them on."""

import time

import devices
import history
import installer
import report
import settings
from microdot import Microdot, Request, send_file
from schedule import every
from source import Source
from uplink import Uplink

from lions import http, ntp

METER_UNITS = {"voltage": "V", "current": "A", "power": "W"}
EARLIEST_S = 1_767_225_600  # 2026: a clock that says less has not been set

sources = [
    Source("meter", "Meter", "Modbus RTU", METER_UNITS).follow(devices.meter),
    Source("pump", "Pump", "Modbus TCP", {"speed": "rpm", "pressure": "bar"}).follow(devices.pump),
    Source("tank", "Tank", "SPI", {"level": "%"}).follow(devices.tank),
    Source("probe", "Water", "1-Wire", {"temperature": "°C"}).follow(devices.probe),
    Source("battery", "Battery", "CAN", {"voltage": "V", "current": "A"}).follow(devices.battery),
]
uplink = Uplink()
app = Microdot()
app.mount(installer.routes, url_prefix="/installer", local=True)


@app.get("/")
def page(_: Request) -> object:
    return send_file("/rom/page.html", max_age=0)


@app.get("/state")
def state(_: Request) -> object:
    return {
        each.name: {"title": each.title, "link": each.link, "units": each.units} | each.status()
        for each in (*sources, uplink)
    }, {"Cache-Control": "no-store"}


@app.get("/history")
async def hourly_means(request: Request) -> object:
    hours = request.args.get("hours", "24")
    if not (hours.isdecimal() and 1 <= int(hours) <= 24 * settings.KEEP_DAYS):
        return f"hours must be from 1 to {24 * settings.KEEP_DAYS}\n", 400
    return await history.means(int(time.time()), int(hours))


async def record() -> None:
    if (now_s := int(time.time())) < EARLIEST_S:
        raise OSError("the clock has not been set")
    values = {each.name: fresh for each in sources if (fresh := each.fresh_values())}
    try:
        await uplink.queue({"time": now_s, "values": values})
    finally:
        await history.store(now_s, values)


tasks = [every(settings.RECORD_MS, "record", record), uplink.run(sources)]
if settings.NTP_SERVER:
    tasks.append(ntp.Keeper(settings.NTP_SERVER).run())
if settings.REPORT_URL:
    tasks.append(every(settings.REPORT_MS, "report", report.send))
http.serve(app, port=80, tasks=tasks)
