"""CircuitPython's pins, over machine.Pin."""

import machine
from _circuitpython import Device, Pin, id_of


class Direction:
    INPUT = "digitalio.Direction.INPUT"
    OUTPUT = "digitalio.Direction.OUTPUT"


class DriveMode:
    PUSH_PULL = "digitalio.DriveMode.PUSH_PULL"
    OPEN_DRAIN = "digitalio.DriveMode.OPEN_DRAIN"


class Pull:
    UP = "digitalio.Pull.UP"
    DOWN = "digitalio.Pull.DOWN"


_MODES = {DriveMode.PUSH_PULL: machine.Pin.OUT, DriveMode.OPEN_DRAIN: machine.Pin.OPEN_DRAIN}
_PULLS = {None: None, Pull.UP: machine.Pin.PULL_UP, Pull.DOWN: machine.Pin.PULL_DOWN}


class DigitalInOut(Device):
    def __init__(self, pin: Pin | int | str) -> None:
        self._pin = machine.Pin(id_of(pin))
        self.switch_to_input()

    def switch_to_input(self, pull: str | None = None) -> None:
        if pull not in _PULLS:
            raise ValueError(f"pull is Pull.UP, Pull.DOWN or None, not {pull!r}")
        self._pin.init(machine.Pin.IN, _PULLS[pull])
        self._pull = pull
        self._drive_mode: str | None = None

    def switch_to_output(self, value: bool = False, drive_mode: str = DriveMode.PUSH_PULL) -> None:
        if drive_mode not in _MODES:
            raise ValueError(f"drive_mode is a DriveMode, not {drive_mode!r}")
        self._pin.init(_MODES[drive_mode], None, value=bool(value))
        self._drive_mode, self._level = drive_mode, bool(value)

    def deinit(self) -> None:
        self.switch_to_input()

    def _require(self, direction: str, attribute: str) -> None:
        if self.direction != direction:
            raise AttributeError(f"the direction must be {direction} for {attribute}")

    @property
    def direction(self) -> str:
        return Direction.OUTPUT if self._drive_mode else Direction.INPUT

    @direction.setter
    def direction(self, direction: str) -> None:
        if direction == Direction.OUTPUT:
            self.switch_to_output()
        elif direction == Direction.INPUT:
            self.switch_to_input()
        else:
            raise ValueError(f"direction is a Direction, not {direction!r}")

    @property
    def value(self) -> bool:
        return self._level if self._drive_mode == DriveMode.PUSH_PULL else bool(self._pin.value())

    @value.setter
    def value(self, value: bool) -> None:
        self._require(Direction.OUTPUT, "setting a value")
        self._level = bool(value)
        self._pin.value(self._level)

    @property
    def pull(self) -> str | None:
        self._require(Direction.INPUT, "a pull")
        return self._pull

    @pull.setter
    def pull(self, pull: str | None) -> None:
        self._require(Direction.INPUT, "a pull")
        self.switch_to_input(pull)

    @property
    def drive_mode(self) -> str | None:
        self._require(Direction.OUTPUT, "a drive mode")
        return self._drive_mode

    @drive_mode.setter
    def drive_mode(self, drive_mode: str) -> None:
        self._require(Direction.OUTPUT, "a drive mode")
        self.switch_to_output(self._level, drive_mode)
