"""Maps the files of each program for Linux at the addresses that they were given."""

import re

from lionpy.wiring.apps import Client
from lionpy.wiring.graph import Graph
from lionpy.wiring.parts import Mapping, Region


def wire(graph: Graph, clients: list[Client]) -> None:
    """Apps share the read-only pages that they have in common."""
    shared: dict[bytes, Region] = {}
    for app, domain in clients:
        for file in app.placed:
            title = re.sub(r"[^A-Za-z0-9.-]", "_", file.path.rpartition("/")[2])[:64]
            for addresses, contents, executable in file.pages:
                region = shared.get(contents) if contents else None
                if not region or domain.mapping_of(region):
                    name = f"{app.name}.{title}.{addresses.start:x}"
                    region = Region(name, len(addresses), prefill=contents, small_pages=True)
                    graph.regions.append(region)
                if contents:
                    shared[contents] = region
                domain.add_mapping(Mapping(region, addresses.start, contents is None, executable))
