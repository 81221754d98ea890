"""Reads a DS3231's thermometer over I2C, prints each change, and serves the reading."""

import asyncio

from machine import I2C
from microdot import Microdot, Request

import lions.http
from lions.drivers.ds3231 import DS3231

PERIOD_MS = 200
TOO_HOT_CELSIUS = 30

app = Microdot()
sensor = DS3231(I2C(1))


def read() -> dict[str, object]:
    try:
        celsius = sensor.temperature()
    except OSError as error:
        return {"error": f"the sensor does not answer: {error}"}
    return {"celsius": celsius, "too_hot": celsius > TOO_HOT_CELSIUS}


async def watch() -> None:
    last = None
    while True:
        try:
            if (reading := read()) != last:
                print(reading.get("error") or f"{reading['celsius']} C")
                last = reading
        except MemoryError:
            pass  # A full heap costs one reading, and not the task.
        await asyncio.sleep_ms(PERIOD_MS)


@app.get("/")
def index(request: Request) -> tuple[dict[str, object], int]:
    reading = read()
    return reading, 503 if "error" in reading else 200


# If watch() raises an exception, the app ends with it, so such an update is rolled back.
# A handler that runs for 10 s without awaiting is stopped, so that the server can go on.
lions.http.serve(app, port=80, tasks=[watch()], blocking_timeout=10)
