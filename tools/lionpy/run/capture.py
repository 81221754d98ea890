"""`--pcap`: the frames that pass the board's network device, in a file for Wireshark or tcpdump."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from lionpy.messages import UserError
from lionpy.run.launch import Launch
from lionpy.run.qemu import fd_path
from lionpy.wiring.graph import Graph


@contextlib.contextmanager
def capturing(output: Path, graph: Graph, launch: Launch) -> Iterator[None]:
    if "network" not in graph.hardware.device_classes:
        raise UserError("--pcap needs an app with a network, and this system has none")
    with output.open("wb") as file:
        launch.files.append(file.fileno())
        path = fd_path(file.fileno())
        launch.arguments += ["-object", f"filter-dump,id=capture,netdev=net,file={path}"]
        yield
