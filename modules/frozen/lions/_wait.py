"""Awaiting an object that can be polled."""

import asyncio


def readable(pollable: object) -> object:
    yield asyncio.core._io_queue.queue_read(pollable)


def writable(pollable: object) -> object:
    yield asyncio.core._io_queue.queue_write(pollable)
