"""A system's protection domains, and the regions and channels that join them."""

from typing import NamedTuple

from lionpy.messages import UserError
from lionpy.system.model import System
from lionpy.wiring.hardware import Hardware
from lionpy.wiring.parts import (
    CHANNELS_MAX,
    PAGE_BYTES,
    STEP_ADDRESS,
    Config,
    Domain,
    Kind,
    Mapping,
    Priority,
    Region,
)


class End(NamedTuple):
    domain: Domain
    channel: int
    may_notify: bool
    may_call: bool


class Graph:
    def __init__(self, system: System) -> None:
        self.system = system
        self.board = system.board
        self.regions: list[Region] = []
        self.channels: list[tuple[End, End]] = []
        self.children: list[Domain] = []  # in the order of their ids
        self.hardware = Hardware(self.board, self.regions)
        self._no_step = self.add_region("no_step", PAGE_BYTES)
        self.supervisor = Domain(
            "supervisor",
            "services/supervisor/supervisor",
            "supervisor_config_t",
            Priority.SUPERVISOR,
        )
        self.supervisor.config = {
            "control_register": self.hardware.take(self.supervisor, "control")["registers"],
        }
        self.supervisor.mappings[self._no_step] = Mapping(STEP_ADDRESS, writable=False)

    @property
    def domains(self) -> list[Domain]:
        return [self.supervisor, *self.children]

    def named(self, name: str) -> Domain:
        return next(domain for domain in self.domains if domain.name == name)

    def add_domain(self, name: str, program: str, config_type: str, priority: int) -> Domain:
        if any(name == other.name for other in self.domains):
            raise UserError(f'"{name}" is the name of a part of the system; rename the app')
        if len(self.children) == CHANNELS_MAX:
            raise UserError(
                f"the system needs more than Microkit's {CHANNELS_MAX + 1} protection domains;"
                " have fewer apps, or save one for each with network = { copier = false }"
            )
        child = Domain(name, program, config_type, priority)
        self.children.append(child)
        if child.kind == Kind.APP:  # It takes no steps, and must leave none for its next life.
            child.mappings[self._no_step] = Mapping(STEP_ADDRESS, writable=False)
        else:
            step = self.add_region(f"{name}.state.step", PAGE_BYTES)
            child.mappings[step] = Mapping(STEP_ADDRESS, writable=True)
        # The first channel of each: so the child's is 0, and the supervisor's is the child's id.
        self.connect_caller(child, self.supervisor, may_notify_back=False)
        return child

    def add_driver(self, device_class: str, config_type: str, priority: int) -> Domain:
        program = self.hardware.driver_program(device_class)
        driver = self.add_domain(f"{device_class}_driver", program, config_type, priority)
        driver.config = self.hardware.driver_config(driver, device_class)
        return driver

    def add_region(self, name: str, size: int, prefill: bytes | None = None) -> Region:
        self.regions.append(Region(name, size, prefill=prefill))
        return self.regions[-1]

    def private(self, owner: Domain, purpose: str, size: int = PAGE_BYTES) -> Config:
        """Memory that no other PD maps, and that a restart of its owner leaves as it is."""
        return owner.region(self.add_region(f"{owner.name}.{purpose}", size), writable=True)

    def _add_channel(self, first: End, second: End) -> tuple[int, int]:
        self.channels.append((first, second))
        return first.channel, second.channel

    def connect(self, first: Domain, second: Domain) -> tuple[int, int]:
        """Let each notify the other. Return their ids for the channel."""
        return self._add_channel(
            End(first, first.new_channel(), may_notify=True, may_call=False),
            End(second, second.new_channel(), may_notify=True, may_call=False),
        )

    def let_attach(self, app: Domain, channel: int) -> None:
        """Have the app call PD_ATTACH on a channel of its own each time that it starts."""
        app.config["attach_channels"] |= 1 << channel
        for index, ends in enumerate(self.channels):
            for near, far in (ends, ends[::-1]):
                if (near.domain, near.channel) == (app, channel):
                    self.channels[index] = near._replace(may_call=True), far

    def connect_caller(self, caller: Domain, callee: Domain, *, may_notify_back: bool) -> int:
        return self._add_channel(
            End(caller, caller.new_channel(), may_notify=False, may_call=True),
            End(callee, callee.new_channel(), may_notify=may_notify_back, may_call=False),
        )[0]
