"""The part of machine.CAN that has to be a coroutine."""

from lions._wait import readable


async def received(receiving: object) -> object:
    """Another task may take the frame first. One that is cancelled takes none."""
    while True:
        await readable(receiving)
        if frame := receiving.result():  # type: ignore[attr-defined]
            return frame
