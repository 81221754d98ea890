"""The root certificates that an app is granted, in memory that it cannot change."""

from lionpy.wiring.apps import Client
from lionpy.wiring.graph import Graph


def wire(graph: Graph, clients: list[Client]) -> None:
    for app, client in clients:
        if app.roots and not app.is_linux:  # That has them as a file.
            region = graph.add_region(f"{app.name}.roots", len(app.roots), app.roots)
            mapped = client.region(region, writable=False)
            client.config["roots"] = mapped | {"bytes": len(app.roots)}
