"""From a checked system to a graph of PDs. Each class of device declares its own step."""

from lionpy.classes import find_classes
from lionpy.system.model import System
from lionpy.system.supervision import CORES_MAX
from lionpy.wiring import (
    apps,
    channels,
    file_servers,
    journal,
    linux,
    operators,
    own_files,
    receiver,
    roots,
    supervision,
    updates,
)
from lionpy.wiring.graph import Graph
from lionpy.wiring.steps import Order, Step

# What a system has besides devices.
OTHER_STEPS = [
    Step(Order.ROOTS, roots.wire),
    Step(Order.UPDATER, updates.wire),
    Step(Order.APP_SERVICES, file_servers.wire_shared),
    Step(Order.APP_SERVICES, file_servers.wire_nfs),
    Step(Order.APP_SERVICES, channels.wire),
    Step(Order.APP_SERVICES, operators.wire),
    Step(Order.APP_SERVICES, updates.finish),
    Step(Order.APP_SERVICES, receiver.wire),
    Step(Order.USUAL, own_files.wire),
    Step(Order.USUAL, linux.wire),
]


def _steps(system: System) -> list[Step]:
    steps = list(OTHER_STEPS)
    for device_class in find_classes(system.board.project).values():
        if not (own := [each for each in device_class.contents().values() if type(each) is Step]):
            fix = "write a function wire(graph, clients), with @wiring() above it"
            raise device_class.refusal("has no wiring", fix)
        steps += own
    return sorted(dict.fromkeys(steps), key=lambda step: step.order)


def wire_system(system: System, kernel: str, *, crlf: bool, attached: bool = False) -> Graph:
    """`attached` says that lionpy will read the supervisor's reports, and tell of faults itself."""
    graph = Graph(system, attached=attached)
    clients = [apps.add_app(graph, app, kernel, crlf=crlf) for app in system.apps]
    for step in _steps(system):
        step.wire(graph, clients)
    journal.wire(graph, clients)
    supervision.wire(graph, clients)
    if kernel == "sel4":
        graph.hardware.keep_clear_of_firmware()
    if system.is_multicore and kernel == "sel4":
        graph.hardware.qemu_arguments += ["-smp", str(CORES_MAX)]
    return graph
