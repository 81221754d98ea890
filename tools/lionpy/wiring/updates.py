"""The updater. It takes each updated app's bundle, and gives the app one that it can rewrite."""

import hashlib

from lionpy.headers import Header
from lionpy.places import ROOT
from lionpy.system.problems import Problem
from lionpy.system.program import Library, Program, Role, service
from lionpy.system.update_checks import updated_apps
from lionpy.system.updates import RECEIVER, UPDATER
from lionpy.system.values import KIB, format_size
from lionpy.wiring.apps import Client
from lionpy.wiring.fixed import fixed_digests, split_digests
from lionpy.wiring.graph import Graph
from lionpy.wiring.parts import PAGE_BYTES, Config, Domain, Priority

STACK_BYTES = 256 * KIB
CONFIG = Header("services/update/config.h")
IMAGE_PIECE_BYTES = CONFIG.number("IMAGE_PIECE_BYTES")
STATUS_REGION = f"{UPDATER}.status"
RESETTER = service(
    "services/reset/psci.c", Header("services/reset/config.h").structure("reset_config_t")
)
PROGRAM = Program(
    "services/update/updater",
    Role.SERVICE,
    CONFIG.structure("updater_config_t"),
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
    return {
        "first_bundle": updater.region(first, writable=False) | {"bytes": len(packed)},
        "first_digest": _digest(packed),
        "bundle": updater.region(running, writable=True),
    }


def _let_call(graph: Graph, updater: Domain, client: Client) -> Config:
    app = client.domain
    app.config["updater"], channel = graph.connect(app, updater)
    graph.let_attach(app, app.config["updater"])
    return {
        "name": app.name.encode(),
        "channel": channel,
        "child": graph.children.index(app),
        "may_roll_back": client.app.settings.rollback,
    }


def _card_config(graph: Graph, updater: Domain) -> Config:
    """Its partition comes later, with the other disks."""
    if not (card := graph.system.card):
        return {}
    resetter = graph.add_domain("resetter", RESETTER, Priority.DRIVER)
    resetter.may_call_firmware = True
    flag = graph.add_region(f"{UPDATER}.wants_reset", PAGE_BYTES)
    resetter.config = {"is_wanted": resetter.map(flag, writable=False)}
    return {
        "slot_bytes": card.slot_bytes,
        "tries": card.tries,
        "board": graph.board.name.encode()[: CONFIG.number("UPDATE_NAME_BYTES")],
        "layout": split_digests(card.digest)[0],
        "wants_reset": updater.map(flag, writable=True),
        "reset": graph.connect(updater, resetter)[0],
    }


def _exposed(graph: Graph) -> int:
    """The built-in apps that face the network. Their crashes must not bring an old image back."""
    system = graph.system
    names = {app.name for app in system.apps if app.settings.network}
    names -= {app.name for app in system.own_apps}
    return sum(1 << graph.children.index(graph.named(name)) for name in names)


def status_region(graph: Graph, reader: Domain) -> Config:
    """Let a domain read which versions run: see lib/update_status.h. Empty with no updater."""
    page = next((each for each in graph.regions if each.name == STATUS_REGION), None)
    return reader.region(page, writable=False) if page else {}


def wire(graph: Graph, clients: list[Client]) -> None:
    """Its disk and its channels come later, as an app's do."""
    if not (updates := graph.system.updates):
        return
    names = updated_apps(updates, {app.name: app.settings for app, _ in clients})
    updated = [each for each in clients if each.app.name in names]
    # Others in Python call it too, if they may roll an image back or can fail an image's trial.
    callers = updated + [
        each
        for each in clients
        if each.app.name not in names
        and each.app.is_python
        and (graph.system.card or each.app.settings.rollback)
    ]
    domains = [each.domain for each in callers]
    # Just above those who call it, so that its hashing delays as few others as can be.
    priority = 1 + max(each.priority for each in (*domains, graph.named(RECEIVER)))
    updater = graph.add_domain(UPDATER, PROGRAM, priority)
    apps = [_let_call(graph, updater, each) for each in callers]
    for app, client in zip(apps, updated, strict=False):
        app |= _take_bundle(graph, updater, client.domain, updates.size)
    fixed = fixed_digests(graph.system)
    owner = _digest(updates.key, updates.system.encode())
    contents = [_digest(app["first_digest"], app["name"]) for app in apps[: len(updated)]]
    versions = updates.min_version.to_bytes(8) + graph.system.image_version.to_bytes(8)
    staged_bytes = max(updates.size, IMAGE_PIECE_BYTES if graph.system.card else 0)
    updater.config = {
        "key": updates.key,
        "system": updates.system.encode(),
        "owner": owner,
        "image": _digest(owner, fixed, versions, *contents),
        "fixed": split_digests(fixed),
        "image_version": graph.system.image_version,
        "min_version": updates.min_version,
        "bundle_bytes_max": updates.size,
        "timeout_s": updates.timeout,
        "settle_s": updates.settle,
        "crash_limit": updates.crash_limit,
        "crash_window_s": updates.crash_window,
        "card": _card_config(graph, updater),
        "staging": graph.private(updater, "staging", PAGE_BYTES + staged_bytes),
        "status": graph.private(updater, "status")["start"],
        "stack": graph.private(updater, "stack", STACK_BYTES),
        "state": graph.private(updater, "state"),
        "timer": graph.connect_caller(updater, graph.named("timer_driver"), may_notify_back=True),
        "exposed": _exposed(graph),
        "app_count": len(updated),
        "caller_count": len(callers),
        "apps": apps,
        "waking_channels": 0,
    }


def finish(graph: Graph, _: list[Client]) -> None:
    if graph.system.updates:
        del graph.named(UPDATER).config["waking_channels"]  # Every signal wakes it.
