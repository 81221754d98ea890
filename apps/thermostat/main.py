"""Keeps a room at its target, records its temperature, and serves a live chart of it."""

import asyncio
import time

import settings
from history import History, Record
from lions import fs, http, timer
from lions.drivers.ds3231 import DS3231
from lions.drivers.tmp105 import TMP105
from machine import I2C, WDT, Pin
from microdot import Microdot, Request, send_file

CARD = "/card"
TARGET_MIN, TARGET_MAX = 5, 35


class Thermostat:
    def __init__(self) -> None:
        self.heater = Pin(settings.HEATER_PIN, Pin.OUT, value=0)
        self.history = History(CARD, settings.RECORDS_SHOWN, settings.DAYS_KEPT)
        self.target = settings.TARGET_CELSIUS
        self.celsius: float | None = None
        self.problems: dict[str, str] = {}
        self._bus = I2C(1)
        self._sensor: TMP105 | None = None
        self._unrecorded: list[Record] = []
        self._has_record = asyncio.Event()

    def note(self, part: str, error: Exception | None) -> None:
        if error is None:
            self.problems.pop(part, None)
        elif part not in self.problems:
            self.problems[part] = str(error)
            print(f"{part}: {error}")

    def set_clock(self) -> None:
        try:
            DS3231(self._bus).set_system_time()
        except OSError as error:
            self.note("clock", error)

    async def _regulate(self) -> None:
        """With no reading, the heater is off."""
        try:
            self._sensor = self._sensor or TMP105(self._bus)
            self.celsius = await self._sensor.atemperature()
            self.note("sensor", None)
        except OSError as error:
            self._sensor = self.celsius = None
            self.note("sensor", error)
        if self.celsius is None or self.celsius >= self.target + settings.BAND_CELSIUS:
            self.heater.off()
        elif self.celsius <= self.target - settings.BAND_CELSIUS:
            self.heater.on()

    async def control(self) -> None:
        """It never waits for the card. Should it stop, the watchdog's reset lets the relay go."""
        watchdog = WDT(timeout=settings.WATCHDOG_MS)
        period = timer.Period(settings.PERIOD_MS * 1_000_000)
        readings = 0
        while True:
            was_heating = self.heater.value()
            await self._regulate()
            watchdog.feed()
            is_due = readings % settings.READINGS_PER_RECORD == 0
            if self.celsius is not None and (is_due or self.heater.value() != was_heating):
                record = Record(time.time(), self.celsius, bool(self.heater.value()))
                self._unrecorded = self._unrecorded[-settings.RECORDS_SHOWN :] + [record]
                self._has_record.set()
            readings += 1
            await period.wait()

    async def record(self) -> None:
        try:
            await self.history.load()
        except OSError as error:
            self.note("card", error)
        while await self._has_record.wait():
            self._has_record.clear()
            while self._unrecorded:
                try:
                    await self.history.add(self._unrecorded.pop(0))
                    self.note("card", None)
                except OSError as error:
                    self.note("card", error)

    def load_target(self) -> None:
        try:
            with open(f"{CARD}/target.txt") as file:
                target = float(file.read(32))
        except (OSError, ValueError):
            return  # None has been set.
        if TARGET_MIN <= target <= TARGET_MAX:
            self.target = target

    async def set_target(self, target: float) -> None:
        self.target = target
        try:
            async with await fs.open(f"{CARD}/target.new", "w") as file:
                await file.write(f"{target}\n")
            await fs.rename(f"{CARD}/target.new", f"{CARD}/target.txt")
        except OSError as error:
            self.note("card", error)


thermostat = Thermostat()
app = Microdot()


@app.get("/")
def page(_: Request) -> object:
    return send_file("/rom/page.html")


@app.get("/state")
def state(_: Request) -> object:
    return {
        "time": time.time(),
        "celsius": thermostat.celsius,
        "target": thermostat.target,
        "heating": bool(thermostat.heater.value()),
        "problems": thermostat.problems,
        "records": [tuple(record) for record in thermostat.history.recent],
    }, {"Cache-Control": "no-store"}


@app.put("/target")
async def target(request: Request) -> object:
    try:
        celsius = float((request.body or b"").decode())
    except ValueError:
        celsius = 0
    if not TARGET_MIN <= celsius <= TARGET_MAX:
        return f"The target is a number from {TARGET_MIN} to {TARGET_MAX}.\n", 400
    await thermostat.set_target(celsius)
    return "", 204


@app.get("/history")
async def days(_: Request) -> object:
    try:
        return await thermostat.history.days()
    except OSError:
        return "There is no card.\n", 503


@app.get("/history/<name>")
async def day(_: Request, name: str) -> object:
    try:
        if name in await thermostat.history.days():
            return send_file(f"{CARD}/{name}", content_type="text/csv")
    except OSError:
        return "There is no card.\n", 503
    return "There is no such day.\n", 404


thermostat.set_clock()
thermostat.load_target()
asyncio.create_task(thermostat.control())
asyncio.create_task(thermostat.record())
try:
    http.serve(app, port=80)
finally:
    thermostat.heater.off()
