"""What CircuitPython's modules share."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Self


class Pin:
    """A name from `board`. Its `id` is machine.Pin's, or None if the pin belongs to a device."""

    def __init__(self, name: str, id: int | str | None) -> None:
        self.name, self.id = name, id

    def __repr__(self) -> str:
        return f"board.{self.name}"


def id_of(pin: Pin | int | str) -> int | str:
    """What machine.Pin takes is passed on as it is."""
    if not isinstance(pin, Pin):
        return pin
    if pin.id is None:
        raise ValueError(f"{pin} belongs to a bus or a converter: name a pin such as board.D5")
    return pin.id


class Device:
    """The end of a `with` releases it."""

    def deinit(self) -> None:
        pass

    def __enter__(self) -> "Self":
        return self

    def __exit__(self, *_: object) -> None:
        self.deinit()
