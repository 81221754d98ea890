"""The receiver of updates: its program, its settings, and its link to each app in Python."""

from dataclasses import replace

from lionpy.headers import Header
from lionpy.system.model import System
from lionpy.system.program import Language, Library, Program
from lionpy.system.pull import RECEIVER_HEADER
from lionpy.system.updates import RECEIVER
from lionpy.wiring.apps import Client, add_part
from lionpy.wiring.channels import add_queue
from lionpy.wiring.graph import Graph
from lionpy.wiring.parts import PAGE_BYTES, Config, Domain

INSTALL = Header("lib/install.h")
RECEIVER_CONFIG = RECEIVER_HEADER.structure("receiver_config_t")
QUEUE_DEPTH = 4


def _program(whole: Program, *, polls: bool) -> Program:
    if polls:
        libraries = (*whole.libraries, Library.RUNTIME_HEADERS)
        return replace(whole, name=f"{whole.name}+pull", libraries=libraries)
    return replace(whole, sources=tuple(sorted(whole.sources[0].glob("*.c"))))


def _link(graph: Graph, app: Domain, receiver: Domain) -> tuple[Config, Config]:
    """The app's ends, and the receiver's. One channel carries the signals of both queues."""
    ends = tuple(zip((app, receiver), graph.connect(app, receiver), strict=True))
    sizes = (INSTALL.structure(name).size for name in ("install_request_t", "install_answer_t"))
    requests = add_queue(graph, f"{app.name}.install.requests", ends, QUEUE_DEPTH, next(sizes))
    answers = add_queue(graph, f"{app.name}.install.answers", ends[::-1], QUEUE_DEPTH, next(sizes))
    return (
        {"requests": requests[0], "answers": answers[1]},
        {"requests": requests[1], "answers": answers[0]},
    )


def _download_bytes(system: System) -> int:
    """Room for the largest update that the board could take, with its header."""
    assert system.updates
    return PAGE_BYTES + max(system.updates.size, system.card.slot_bytes if system.card else 0)


def wire(graph: Graph, clients: list[Client]) -> None:
    if not (updates := graph.system.updates):
        return
    receiver, pull = graph.named(RECEIVER), updates.pull
    receiver.program = _program(receiver.program, polls=bool(pull))
    status = graph.add_region(f"{RECEIVER}.status", PAGE_BYTES)
    links = []
    for app in (each for _, each in clients if each.program.language == Language.PYTHON):
        of_app, of_receiver = _link(graph, app, receiver)
        links.append(of_receiver)
        own = {"link": of_app, "status": app.map(status, writable=False), "polls": bool(pull)}
        layout = INSTALL.structure("install_config_t")
        add_part(graph, app, INSTALL.text("INSTALL_PART"), layout, own)
    config = {
        "listens": updates.listen,
        "status": receiver.map(status, writable=True),
        "app_count": len(links),
        "apps": links,
    }
    if pull:
        config["pull"] = {
            "url": pull.url.encode(),
            "interval_s": pull.interval,
            "timeout_s": pull.timeout,
            "download": graph.private(receiver, "download", _download_bytes(graph.system)),
        }
    add_part(graph, receiver, RECEIVER_HEADER.text("RECEIVER_PART"), RECEIVER_CONFIG, config)
