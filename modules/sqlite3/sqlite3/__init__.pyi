import datetime
from _sqlite3 import *  # noqa: F403

apilevel: str
paramstyle: str
sqlite_version_info: tuple[int, int, int]

Binary = memoryview
Date = datetime.date
Time = datetime.time
Timestamp = datetime.datetime

def DateFromTicks(ticks: float) -> Date: ...
def TimeFromTicks(ticks: float) -> Time: ...
def TimestampFromTicks(ticks: float) -> Timestamp: ...
