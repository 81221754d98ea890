"""Pads that a device has only in the systems that use it."""

from lionpy.system.grants import find_grants
from lionpy.system.model import System
from lionpy.system.problems import Place, Problem
from lionpy.wiring.graph import Graph

from .pins import pin_name
from .set_up import SetUp


def place_of_use(system: System, device: str) -> Place:
    """The first grant of the device's class in the system file."""
    kind = system.board.devices[device].kind
    grants = find_grants(system.board.project)
    for grant in (grant for each, grant in grants.items() if each.name == kind):
        for app in system.apps:
            if grant.of(app.settings):
                return "apps", app.name, next(iter(grant.model_fields))
    return ("apps",)


def pads_in_use(graph: Graph) -> dict[int, str]:
    """Each with the name of its device. It refuses a system in which two devices want one."""
    users: dict[int, str] = {}
    for name in graph.hardware.owners:
        for pin in SetUp.of(graph.board.devices[name]).pads:
            if (other := users.setdefault(pin, name)) != name:
                what = f'the devices "{other}" and "{name}" both need the pad {pin_name(pin)}'
                problem = Problem(place_of_use(graph.system, name), what, "use only one of them")
                raise graph.system.refusal(problem)
    return users
