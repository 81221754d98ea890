"""The updater. It takes each updated app's bundle, and gives the app one that it can rewrite."""

import hashlib

from lionpy.headers import Header
from lionpy.places import ROOT
from lionpy.system.problems import Problem
from lionpy.system.program import Library, Program, Role
from lionpy.system.update_checks import updated_apps
from lionpy.system.updates import RECEIVER, UPDATER
from lionpy.system.values import KIB, format_size
from lionpy.wiring.apps import Client
from lionpy.wiring.fixed import fixed_digests, key_id, split_digests
from lionpy.wiring.graph import Graph
from lionpy.wiring.parts import PAGE_BYTES, Config, Domain

STACK_BYTES = 256 * KIB
PROGRAM = Program(
    "services/update/updater",
    Role.SERVICE,
    Header("services/update/config.h").structure("updater_config_t"),
    sources=(ROOT / "services/update",),
    libraries=(Library.SIGNATURES,),
)


def _digest(*parts: bytes) -> bytes:
    return hashlib.sha256(b"".join(parts)).digest()


def _take_bundle(graph: Graph, updater: Domain, app: Domain, size: int) -> Config:
    mapping = next(each for each in app.mappings if each.region.name == f"{app.name}.bundle")
    first = mapping.region
    packed = first.prefill or b""
    if len(packed) > size:
        what = f'app "{app.name}" has {len(packed):,} bytes, and updates only {format_size(size)}'
        fix = "raise size under [updates], or leave the app out of its apps"
        raise graph.system.refusal(Problem(("updates", "size"), what, fix))
    app.mappings.remove(mapping)
    running = graph.add_region(f"{app.name}.running_bundle", size)
    app.config["bundle"] = app.region(running, writable=False)
    app.config["updater"], channel = graph.connect(app, updater)
    graph.let_attach(app, app.config["updater"])
    return {
        "name": app.name.encode(),
        "first_bundle": updater.region(first, writable=False) | {"bytes": len(packed)},
        "first_digest": _digest(packed),
        "bundle": updater.region(running, writable=True),
        "channel": channel,
        "child": graph.children.index(app),
    }


def wire(graph: Graph, clients: list[Client]) -> None:
    """Its disk and its channels come later, as an app's do."""
    if not (updates := graph.system.updates):
        return
    names = updated_apps(updates, {app.name: app.settings for app, _ in clients})
    domains = [graph.named(name) for name in names]
    # Just above those who call it, so that its hashing delays as few others as can be.
    priority = 1 + max(each.priority for each in (*domains, graph.named(RECEIVER)))
    updater = graph.add_domain(UPDATER, PROGRAM, priority)
    apps = [_take_bundle(graph, updater, domain, updates.size) for domain in domains]
    fixed = fixed_digests(graph.system)
    owner = _digest(updates.key, updates.system.encode())
    contents = [_digest(app["first_digest"], app["name"]) for app in apps]
    updater.config = {
        "key": updates.key,
        "key_id": key_id(updates.key),
        "system": updates.system.encode(),
        "owner": owner,
        "image": _digest(owner, fixed, updates.min_version.to_bytes(8), *contents),
        "fixed": split_digests(fixed),
        "min_version": updates.min_version,
        "bundle_bytes_max": updates.size,
        "timeout_s": updates.timeout,
        "settle_s": updates.settle,
        "staging": graph.private(updater, "staging", PAGE_BYTES + updates.size),
        "stack": graph.private(updater, "stack", STACK_BYTES),
        "state": graph.private(updater, "state"),
        "timer": graph.connect_caller(updater, graph.named("timer_driver"), may_notify_back=True),
        "app_count": len(apps),
        "apps": apps,
        "waking_channels": 0,
    }


def finish(graph: Graph, _: list[Client]) -> None:
    if graph.system.updates:
        del graph.named(UPDATER).config["waking_channels"]  # Every signal wakes it.
