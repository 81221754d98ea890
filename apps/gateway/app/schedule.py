"""Runs a job again and again, and outlasts its failures."""

import asyncio
import logging
from collections.abc import Awaitable, Callable


async def every(period_ms: int, name: str, job: Callable[[], Awaitable[None]]) -> None:
    """A failure goes to the journal, by way of `logging`."""
    while True:
        try:
            await asyncio.sleep_ms(period_ms)
            try:
                await job()
            except Exception as error:
                logging.warning("cannot %s: %r", name, error)
        except MemoryError:  # The heap is too full even to say so.
            pass
