"""A system's protection domains, and the regions and channels that join them."""

from typing import NamedTuple

from lionpy.headers import Header, Structure
from lionpy.messages import UserError
from lionpy.system.model import System
from lionpy.system.program import Program, Role, service
from lionpy.wiring.hardware import Hardware
from lionpy.wiring.parts import (
    CHANNELS_MAX,
    PAGE_BYTES,
    STEP_ADDRESS,
    Config,
    Domain,
    Mapping,
    Priority,
    Region,
)

SUPERVISOR_HEADER = Header("services/supervisor/config.h")
SUPERVISOR = service(
    "services/supervisor/supervisor.c", SUPERVISOR_HEADER.structure("supervisor_config_t")
)


class End(NamedTuple):
    domain: Domain
    channel: int
    may_notify: bool
    may_call: bool


class Graph:
    def __init__(self, system: System, *, attached: bool = False) -> None:
        self.system = system
        self.is_attached = attached  # to lionpy, which reads the supervisor's reports
        self.board = system.board
        self.regions: list[Region] = []
        self.channels: list[tuple[End, End]] = []
        self.optional_services: set[str] = set()  # [services] may name them, even if absent
        self.hardware = Hardware(self.board, self.regions)
        self._no_step = self.add_region("no_step", PAGE_BYTES)
        self.supervisor = Domain("supervisor", SUPERVISOR, Priority.SUPERVISOR)
        self.domains = [self.supervisor]
        self.supervisor.config = self.hardware.control_config(self.supervisor)
        self.supervisor.add_mapping(Mapping(self._no_step, STEP_ADDRESS, writable=False))

    def children_of(self, parent: Domain) -> list[Domain]:
        """In the order of their ids."""
        return [each for each in self.domains if each.parent is parent]

    @property
    def children(self) -> list[Domain]:
        """The supervisor's."""
        return self.children_of(self.supervisor)

    @property
    def programs(self) -> list[Program]:
        return list(dict.fromkeys(program for each in self.domains for program in each.programs))

    def named(self, name: str) -> Domain:
        return next(domain for domain in self.domains if domain.name == name)

    def add_domain(self, name: str, program: Program, priority: int) -> Domain:
        """A child of the supervisor."""
        if any(name == other.name for other in self.domains):
            raise UserError(f'"{name}" is the name of a part of the system; rename the app')
        if len(self.domains) > CHANNELS_MAX:
            raise UserError(
                f"the system needs more than Microkit's {CHANNELS_MAX + 1} protection domains;"
                " have fewer apps, or save one for each with network = { copier = false }"
            )
        child = Domain(name, program, priority, parent=self.supervisor)
        self.domains.append(child)
        if child.role == Role.APP:  # It takes no steps, and must leave none for after a restart.
            child.add_mapping(Mapping(self._no_step, STEP_ADDRESS, writable=False))
        else:
            step = self.add_region(f"{name}.state.step", PAGE_BYTES)
            child.add_mapping(Mapping(step, STEP_ADDRESS, writable=True))
        # The first channel of each: so the child's is 0, and the supervisor's is the child's id.
        self.connect_caller(child, self.supervisor, may_notify_back=False)
        return child

    def add_driver(self, device_class: str, config: Structure, priority: int) -> Domain:
        program = self.hardware.driver_program(device_class, config)
        driver = self.add_domain(f"{device_class}_driver", program, priority)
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

    def connect_signaller(self, signaller: Domain, listener: Domain) -> tuple[int, int]:
        """As connect, but only the first may notify."""
        return self._add_channel(
            End(signaller, signaller.new_channel(), may_notify=True, may_call=False),
            End(listener, listener.new_channel(), may_notify=False, may_call=False),
        )

    def let_supervisor_signal(self, child: Domain) -> int:
        """On the child's channel 0. Return the supervisor's id for that."""
        for index, (near, far) in enumerate(self.channels):
            if (near.domain, far.domain) == (child, self.supervisor):
                self.channels[index] = near, far._replace(may_notify=True)
        return self.children.index(child)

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
