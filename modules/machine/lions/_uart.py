"""The part of machine.UART that has to be a coroutine."""

from lions._wait import readable


async def finished(job: object) -> object:
    while True:
        await readable(job)
        result = job.step()
        if result is not job:
            return result
