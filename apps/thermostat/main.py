"""Keeps a room at its target, records its temperature, and serves a live chart of it."""

import asyncio
import time

import settings
from history import History, Record
from machine import I2C, WDT, Pin
from microdot import Microdot, Request, send_file
from target import CELSIUS_MAX, CELSIUS_MIN, Target, parse

from lions import http, timer
from lions.drivers.ds3231 import DS3231
from lions.drivers.tmp105 import TMP105

CARD = "/card"


class Thermostat:
    def __init__(self) -> None:
        self.heater = Pin(settings.HEATER_PIN, Pin.OUT, value=0)
        self.history = History(CARD, settings.RECORDS_SHOWN, settings.DAYS_KEPT)
        self.target = Target(CARD, settings.TARGET_CELSIUS)
        self.celsius: float | None = None
        self.problems: dict[str, str] = {}
        self._bus = I2C(1)
        self._sensor: TMP105 | None = None
        self._last_reading: Record | None = None
        self._unstored: list[Record] = []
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
        if self.celsius is None or self.celsius >= self.target.celsius + settings.BAND_CELSIUS:
            self.heater.off()
        elif self.celsius <= self.target.celsius - settings.BAND_CELSIUS:
            self.heater.on()

    def _keep(self, record: Record) -> None:
        """It is in the chart even if the card fails."""
        self.history.remember(record)
        self._unstored = self._unstored[-settings.RECORDS_SHOWN :] + [record]
        self._has_record.set()

    def _record_reading(self, celsius: float, is_due: bool) -> None:
        last, reading = self._last_reading, Record(time.time(), celsius, bool(self.heater.value()))
        if is_due or not last or reading.heating != last.heating:
            self._keep(reading)
        self._last_reading = reading

    def _record_interruption(self) -> None:
        """The readings have stopped, and so has the heater."""
        if last := self._last_reading:
            self._keep(Record(last.seconds, last.celsius, False))
            self.history.note_interruption(last.seconds)
            self._last_reading = None

    async def control(self) -> None:
        """It never waits for the card. Should it hang, the watchdog's reset lets the relay go."""
        watchdog = WDT(timeout=settings.WATCHDOG_MS)
        period = timer.Period(settings.PERIOD_MS * 1_000_000)
        readings = 0
        while True:
            try:
                if self.celsius is None:
                    self._record_interruption()
                await self._regulate()
                watchdog.feed()
                if self.celsius is not None:
                    self._record_reading(self.celsius, readings % settings.READINGS_PER_RECORD == 0)
                readings += 1
                await period.wait()
            except MemoryError:
                self.celsius = None
                self.heater.off()
                await asyncio.sleep_ms(settings.PERIOD_MS)

    async def _store_oldest(self) -> None:
        record = self._unstored[0]
        try:
            await self.history.store(record)
            await self.target.save()  # in case the card had failed when it was set
            self.note("card", None)
        except OSError as error:
            self.note("card", error)
        if self._unstored[0] is record:
            self._unstored.pop(0)

    async def record(self) -> None:
        try:
            await self.history.load()
        except OSError as error:
            self.note("card", error)
        except MemoryError:
            pass  # The chart starts empty.
        while True:
            try:
                await self._has_record.wait()
                while self._unstored:
                    await self._store_oldest()
                self._has_record.clear()
            except MemoryError:
                await asyncio.sleep_ms(settings.PERIOD_MS)

    async def set_target(self, celsius: float) -> None:
        self.target.set(celsius)
        try:
            await self.target.save()
        except OSError as error:
            self.note("card", error)


thermostat = Thermostat()
app = Microdot()


@app.get("/")
def page(_: Request) -> object:
    return send_file("/rom/page.html", max_age=0)


@app.get("/state")
def state(_: Request) -> object:
    return {
        "time": time.time(),
        "celsius": thermostat.celsius,
        "target": thermostat.target.celsius,
        "target_saved": thermostat.target.is_saved,
        "heating": bool(thermostat.heater.value()),
        "problems": thermostat.problems,
        "records": [tuple(record) for record in thermostat.history.recent],
        "record_period_s": settings.READINGS_PER_RECORD * settings.PERIOD_MS / 1000,
        "interruptions": thermostat.history.interruptions,
    }, {"Cache-Control": "no-store"}


@app.put("/target")
async def target(request: Request) -> object:
    if (celsius := parse(request.body or b"")) is None:
        return f"The target is a number from {CELSIUS_MIN} to {CELSIUS_MAX}.\n", 400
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
            return await thermostat.history.download(name), {"Content-Type": "text/csv"}
    except OSError:
        return "There is no card.\n", 503
    return "There is no such day.\n", 404


thermostat.set_clock()
try:
    http.serve(app, port=80, tasks=[thermostat.control(), thermostat.record()])
finally:
    thermostat.heater.off()
