"""Readings on the card, in one CSV file a day, and the latest of them in memory."""

import time
from collections import namedtuple

from lions import fs

_HEADER = "time,celsius,heating\n"
_LINE_BYTES_MAX = 32

Record = namedtuple("Record", ("seconds", "celsius", "heating"))


def _parse(line: str) -> Record | None:
    """None for the header, and for a line that a power cut left unfinished."""
    try:
        seconds, celsius, heating = line.split(",")
        return Record(int(seconds), float(celsius), bool(int(heating)))
    except ValueError:
        return None


class History:
    def __init__(self, folder: str, records_shown: int, days_kept: int) -> None:
        self.folder = folder
        self.recent: list[Record] = []
        self._records_shown = records_shown
        self._days_kept = days_kept

    async def days(self) -> list[str]:
        """The files' names, oldest first."""
        names = await fs.listdir(self.folder)
        return sorted(n for n in names if len(n) == 14 and n[:4].isdigit() and n.endswith(".csv"))

    async def load(self) -> None:
        records: list[Record] = []
        for name in (await self.days())[-2:]:
            async with await fs.open(f"{self.folder}/{name}", "rb") as file:
                start = max(0, file.seek(0, 2) - self._records_shown * _LINE_BYTES_MAX)
                file.seek(start)
                data = await file.read()
            assert isinstance(data, bytes)
            lines = [line for line in data.split(b"\n")[1:] if max(line, default=0) < 128]
            records += filter(None, (_parse(line.decode()) for line in lines))
        self.recent = (records + self.recent)[-self._records_shown :]

    async def add(self, record: Record) -> None:
        """It is in `recent` even if the card fails."""
        self.recent = self.recent[1 - self._records_shown :] + [record]
        seconds, celsius, heating = record
        year, month, day = time.gmtime(seconds)[:3]
        async with await fs.open(f"{self.folder}/{year}-{month:02}-{day:02}.csv", "a") as file:
            is_new = file.tell() == 0
            await file.write(f"{_HEADER if is_new else ''}{seconds},{celsius:.2f},{heating:d}\n")
        if is_new:
            for name in (await self.days())[: -self._days_kept]:
                await fs.remove(f"{self.folder}/{name}")
