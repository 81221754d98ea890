"""The clocks and pads that a board's file gives each device, as an i.MX 8M's register writes."""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

from pydantic import Field, PlainValidator

from lionpy.system.board import CONTROL, Board, Device, DeviceExtras
from lionpy.system.problems import Problem

from .pins import PADS, NamedPin, pad_offsets, pin_name

SOC = "soc"
REACHED = (PADS, CONTROL, SOC)  # the devices whose registers the driver maps

# The clock controller.
GATES, GATE_BYTES, GATE_SET, GATE_CLEAR, GATE_ON = 0x4000, 0x10, 4, 8, 3
ROOTS, ROOT_BYTES, ROOT_ON, ROOT_SOURCE_SHIFT = 0x8000, 0x80, 1 << 28, 24
ALL_BITS = 0xFFFF_FFFF

Word = Annotated[int, Field(ge=0, le=ALL_BITS)]


class Write(NamedTuple):
    address: int
    clear: int
    set: int


def _parse_root(text: object) -> int:
    if not str(text).isdecimal():
        raise ValueError("is not a clock root", "write its number, from the chip's manual")
    return int(str(text))


class SetUp(DeviceExtras):
    for_every_class = True

    clock_roots: dict[
        Annotated[int, PlainValidator(_parse_root)], Annotated[Word, Field(le=7)]
    ] = {}
    """The source of each."""
    clock_gates: list[Word] = []
    """Those to open."""
    pads: dict[NamedPin, list[Word]] = {}
    """Each pin's function and electrical settings; then perhaps a selector's offset and value."""
    shares_pads: bool = False
    """Its pins are free for other uses in a system that does not use the device."""
    registers: list[Annotated[list[Word], Field(min_length=3, max_length=3)]] = []
    """Other writes: an address, the bits to clear, and the bits to set."""

    def clock_writes(self, board: Board) -> Iterator[Write]:
        """A clock's source may change only while its gate is shut."""
        base = board.devices[SOC].span.start
        gates = [base + GATES + GATE_BYTES * gate for gate in self.clock_gates]
        if self.clock_roots:
            yield from (Write(gate + GATE_CLEAR, ALL_BITS, GATE_ON) for gate in gates)
        for root, source in self.clock_roots.items():
            bits = ROOT_ON | source << ROOT_SOURCE_SHIFT
            yield Write(base + ROOTS + ROOT_BYTES * root, ALL_BITS, bits)
        yield from (Write(gate + GATE_SET, ALL_BITS, GATE_ON) for gate in gates)
        yield from (Write(*each) for each in self.registers)

    def pad_writes(self, board: Board) -> Iterator[Write]:
        base, offsets = board.devices[PADS].span.start, pad_offsets(board)
        to_settings = board.devices[SOC].settings.get("pad_settings_offset", 0)
        for pin, (function, settings, *selection) in self.pads.items():
            yield Write(base + offsets[pin] + to_settings, ALL_BITS, settings)
            if selection:  # which of several pads an input comes from
                yield Write(base + selection[0], ALL_BITS, selection[1])
            yield Write(base + offsets[pin], ALL_BITS, function)

    def _check_pads(self, device: Device, board: Board) -> Iterator[Problem]:
        for pin, words in self.pads.items():
            place = ("pads", pin_name(pin))
            if pin not in pad_offsets(board):
                yield Problem(place, f"the board has no pin {pin_name(pin)}", "add it to [pins]")
            if len(words) not in (2, 4):
                fix = "write [FUNCTION, SETTINGS], or [FUNCTION, SETTINGS, SELECTOR, VALUE]"
                yield Problem(place, f"{pin_name(pin)} has {len(words)} numbers", fix)
            if (other := taken_pins(board).get(pin, device.name)) != device.name:
                what = f"{pin_name(pin)} is also a pad of {other}"
                yield Problem(place, what, "give it to only one")

    def check(self, device: Device, board: Board) -> Iterator[Problem]:
        keys = [key for key, value in self if value]
        if not keys and device.name != SOC:
            return
        for name in (SOC, PADS):
            if name not in board.devices:
                what = f"the board has no device {name}, which sets up clocks and pads"
                yield Problem(
                    tuple(keys[:1]), what, f"add [devices.{name}], as maaxboard.toml does"
                )
        yield from self._check_pads(device, board)
        reached = [board.devices[name] for name in REACHED if name in board.devices]
        for address, _, _ in (*self.clock_writes(board), *self.pad_writes(board)):
            if not any(address in each.span for each in reached):
                fix = f"keep to the registers of {', '.join(each.name for each in reached)}"
                place = ("registers",) if any(address == each[0] for each in self.registers) else ()
                yield Problem(place, f"the set-up cannot reach {address:#x}", fix)


def taken_pins(board: Board) -> dict[int, str]:
    """Those that the board's own devices keep in every system, and the name of each."""
    set_ups = {name: SetUp.of(device) for name, device in board.devices.items()}
    return {pin: n for n, each in set_ups.items() if not each.shares_pads for pin in each.pads}
