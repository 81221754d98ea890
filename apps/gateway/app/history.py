"""A month of readings, in SQLite. Its queries are awaited, so the page is served meanwhile."""

import datetime

import aiosqlite
import settings

Values = dict[str, dict[str, float]]  # by device, and then by quantity

FILE = "/data/history.db"
HOUR_S = 3600
SCHEMA = """
CREATE TABLE IF NOT EXISTS readings (
    time INTEGER, device TEXT, quantity TEXT, value REAL, PRIMARY KEY (time, device, quantity)
) WITHOUT ROWID
"""
BY_THE_HOUR = """
SELECT time - (time - :start) % 3600 AS hour, device, quantity, avg(value)
FROM readings WHERE time >= :start GROUP BY hour, device, quantity ORDER BY hour
"""


def _local(time_s: int) -> datetime.datetime:
    return datetime.datetime.fromtimestamp(time_s, datetime.UTC).astimezone()


async def store(time_s: int, values: Values) -> None:
    rows = [(time_s, device, *each) for device in values for each in values[device].items()]
    oldest_s = time_s - settings.KEEP_DAYS * 24 * HOUR_S
    async with aiosqlite.connect(FILE) as database:
        await database.execute(SCHEMA)
        await database.execute("DELETE FROM readings WHERE time < ?", (oldest_s,))
        await database.executemany("INSERT OR REPLACE INTO readings VALUES (?, ?, ?, ?)", rows)
        await database.commit()


async def means(now_s: int, hours: int) -> dict[str, Values]:
    """Of this hour and those before it, by each one's start in the board's time zone."""
    now = _local(now_s)
    start_s = now_s - now.minute * 60 - now.second - (hours - 1) * HOUR_S
    async with aiosqlite.connect(FILE) as database:
        await database.execute(SCHEMA)
        rows = await database.execute_fetchall(BY_THE_HOUR, {"start": start_s})
    found: dict[str, Values] = {}
    for hour_s, device, quantity, mean in rows:
        found.setdefault(_local(hour_s).isoformat(), {}).setdefault(device, {})[quantity] = mean
    return found
