"""Gathers all that a kernel needs to boot a graph into one folder."""

import shutil
import subprocess
from pathlib import Path

from lionpy.build.programs import build_programs
from lionpy.build.variant import Variant
from lionpy.description import write_description
from lionpy.messages import UserError
from lionpy.sdk import CONFIGURATION
from lionpy.wiring.graph import Graph

IMAGE_FILE = "loader.img"


def assemble(graph: Graph, variant: Variant, folder: Path) -> None:
    """Write the description, the programs and the regions' data; and for seL4, their image."""
    description = write_description(graph, folder)
    for program in build_programs(variant, {domain.program for domain in graph.domains}):
        shutil.copy(program, folder)
    if not variant.sdk:
        return
    command = [str(variant.sdk / "bin/microkit"), description.name, "--search-path", "."]
    command += ["--board", graph.board.name, "--config", CONFIGURATION, "--output", IMAGE_FILE]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise UserError(f"the Microkit tool refused the system: {done.stderr.strip()}")
