"""Reads five field devices, shows them on a live page, and publishes them by MQTT."""

import asyncio

import devices
from microdot import Microdot, Request, send_file
from source import Source
from uplink import Uplink

from lions import http

METER_UNITS = {"voltage": "V", "current": "A", "power": "W"}

sources = [
    Source("meter", "Meter", "Modbus RTU", METER_UNITS).follow(devices.meter),
    Source("pump", "Pump", "Modbus TCP", {"speed": "rpm", "pressure": "bar"}).follow(devices.pump),
    Source("tank", "Tank", "SPI", {"level": "%"}).follow(devices.tank),
    Source("probe", "Water", "1-Wire", {"temperature": "°C"}).follow(devices.probe),
    Source("battery", "Battery", "CAN", {"voltage": "V", "current": "A"}).follow(devices.battery),
]
uplink = Uplink()
app = Microdot()


@app.get("/")
def page(_: Request) -> object:
    return send_file("/rom/page.html", max_age=0)


@app.get("/state")
def state(_: Request) -> object:
    return {
        each.name: {"title": each.title, "link": each.link, "units": each.units} | each.status()
        for each in (*sources, uplink)
    }, {"Cache-Control": "no-store"}


asyncio.create_task(uplink.run(sources))
http.serve(app, port=80)
