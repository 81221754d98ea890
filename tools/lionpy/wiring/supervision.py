"""Places each PD as the system file says, and tells the supervisor of them all. It comes last."""

from dataclasses import replace

from lionpy.system.problems import Problem, nearest
from lionpy.system.program import Role
from lionpy.system.supervision import Placement
from lionpy.system.updates import UPDATER
from lionpy.wiring.apps import Client
from lionpy.wiring.graph import SUPERVISOR_HEADER, Graph
from lionpy.wiring.operators import reviver_of
from lionpy.wiring.parts import Domain, Priority
from lionpy.wiring.reports import wire_reports

EVERY_SERVICE = "all"
RESTART_POLICIES = SUPERVISOR_HEADER.enum("restart_policy_t", "RESTART_")
GRANTS = SUPERVISOR_HEADER.enum("supervisor_grant_t", "MAY_")


def _place(domain: Domain, placement: Placement) -> None:
    if domain.priority != Priority.IDLE:
        domain.core = placement.core
        if placement.cpu:
            domain.time_slice_us, domain.period_us = placement.cpu.budget_us, placement.cpu.period
    hardening = tuple(sorted(set(placement.harden)))
    domain.program, *domain.choices = (
        replace(program, hardening=hardening) for program in domain.programs
    )


def _place_services(graph: Graph) -> None:
    services = {each.name: each for each in graph.domains if each.role != Role.APP}
    placements = graph.system.services
    for name in placements.keys() - {EVERY_SERVICE, *graph.optional_services, *services}:
        fix = nearest(name, [EVERY_SERVICE, *services])
        what = f'this system has no service or driver "{name}"'
        raise graph.system.refusal(Problem(("services", name), what, fix))
    common = placements.get(EVERY_SERVICE, Placement())
    for name, domain in services.items():
        own = placements.get(name, common)
        _place(domain, common.model_copy(update={k: getattr(own, k) for k in own.model_fields_set}))


def _check_priorities(graph: Graph) -> None:
    for caller, callee in graph.channels:
        if caller.may_call and caller.domain.priority >= callee.domain.priority:
            what = f"the app must rank below {callee.domain.name}, which it calls"
            fix = f"keep its priority under {int(callee.domain.priority)}"
            raise graph.system.refusal(Problem(("apps", caller.domain.name, "priority"), what, fix))


def _let_signal(graph: Graph, timer: Domain) -> None:
    for index, (near, far) in enumerate(graph.channels):
        if (near.domain, far.domain) == (timer, graph.supervisor):
            graph.channels[index] = near._replace(may_notify=True), far._replace(may_notify=True)


def wire(graph: Graph, clients: list[Client]) -> None:
    apps = {domain: app.settings for app, domain in clients}
    for domain, settings in apps.items():
        _place(domain, settings)
    _place_services(graph)
    _check_priorities(graph)
    timer = graph.named("timer_driver")
    _let_signal(graph, timer)
    wire_reports(graph)
    updater = 1 + graph.children.index(graph.named(UPDATER)) if graph.system.updates else 0
    grants = {domain.name: settings.system for domain, settings in apps.items()}
    if graph.system.updates:
        grants[UPDATER] = "observe"
        graph.let_supervisor_signal(graph.named(UPDATER))
    graph.supervisor.config |= {
        "watcher": updater,
        "timer": graph.children.index(timer),
        "child_count": len(graph.children),
        "children": [
            {
                "name": child.name.encode(),
                "entries": [program.address for program in child.programs],
                "restart": RESTART_POLICIES[
                    apps[child].restart_policy if child in apps else "always"
                ],
                "grant": GRANTS[grants.get(child.name) or "nothing"],
                "updater": updater if child.config.get("updater") else 0,
                "reviver": reviver_of(graph, child),
                "kind": child.role,
                "priority": child.priority,
                "core": child.core,
            }
            for child in graph.children
        ],
    }
