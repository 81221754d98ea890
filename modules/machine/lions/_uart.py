"""The part of machine.UART that has to be a coroutine."""

from lions._wait import readable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


async def finished(job: "Any") -> object:
    while True:
        await readable(job)
        result = job.step()
        if result is not job:
            return result
