"""Fails on an include or an import that points up, and on any cycle between folders.

docs/internals/architecture.md draws the layers.
"""

import ast
import graphlib
import itertools
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from importlib.util import resolve_name
from pathlib import Path
from typing import NamedTuple

from lionpy.places import ROOT

# What each folder of C may include, besides itself.
C_LAYERS = {
    "lib": set(),
    "drivers": {"lib"},
    "services": {"lib"},
    "runtime": {"lib"},
    "posix": {"runtime", "lib"},
    "hosted": {"runtime", "lib"},
    "micropython-port": {"runtime", "lib"},
    "modules": {"micropython-port", "runtime", "lib"},
}
# MicroPython's own headers count as the port's.
INTERPRETER_HEADERS = re.compile(r"(py|extmod|shared|genhdr)/|mp(config|hal)port\.h")

# The tool's packages, from the bottom. Each may import its own row and those before it.
TOOL_LAYERS = [
    {"messages", "packages", "places", "download", "streams", "module_folders", "classes"},
    {"headers", "foreign_text"},
    {"system"},
    {"wiring"},
    {"build"},
    {"image"},
    {"disk", "card", "profile", "watch", "run"},
    {"commands"},
    {"cli", "__main__", "__init__", "testing"},
]
# The layer of each file of a class's declaration, by the stage that loads it. A file that only
# the emulation reaches belongs to that, and the others are wiring.
DECLARATION_LAYERS = {"options": "classes", "emulation": "run"}


class Arrow(NamedTuple):
    """One include or import. Its paths are from the top of the checkout."""

    source: Path
    line: int
    target: Path

    def __str__(self) -> str:
        return f"{self.source}:{self.line}: {self.target}"


def _includes(root: Path) -> Iterator[Arrow]:
    for path in (path for top in C_LAYERS for path in sorted(root.glob(f"{top}/**/*.[ch]"))):
        for number, line in enumerate(path.read_text().splitlines(), 1):
            if not (named := re.match(r'\s*#\s*include\s*["<](.+?)[">]', line)):
                continue
            found = [top / named[1] for top in (path.parent, root) if (top / named[1]).is_file()]
            if found:
                yield Arrow(path.relative_to(root), number, found[0].resolve().relative_to(root))
            elif INTERPRETER_HEADERS.match(named[1]):
                yield Arrow(path.relative_to(root), number, Path("micropython-port/mpconfigport.h"))


def _importable(root: Path, top: Path, pattern: str = "**/*.py") -> dict[str, Path]:
    """Each module under `top` that matches, by its dotted name."""
    found = {}
    for path in sorted(top.glob(pattern)):
        name = ".".join(path.relative_to(top).with_suffix("").parts).removesuffix(".__init__")
        found[name] = path.relative_to(root)
    return found


def _imports(root: Path, modules: dict[str, Path]) -> Iterator[Arrow]:
    """Those inside functions too, since putting an import off hides a cycle and mends nothing."""
    for name, path in modules.items():
        package = name if path.stem == "__init__" else name.rpartition(".")[0]
        for node in ast.walk(ast.parse((root / path).read_text())):
            if isinstance(node, ast.Import):
                targets = [modules.get(each.name) for each in node.names]
            elif isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), package)
                targets = [modules.get(f"{base}.{n.name}", modules.get(base)) for n in node.names]
            else:
                continue
            yield from (Arrow(path, node.lineno, each) for each in dict.fromkeys(targets) if each)


def _reached(starts: set[Path], arrows: list[Arrow]) -> set[Path]:
    """The files that these import, directly or by way of others."""
    found: set[Path] = set()
    while starts := {each.target for each in arrows if each.source in starts} - found:
        found |= starts
    return found


def _tool_parts(paths: set[Path], arrows: list[Arrow]) -> dict[Path, str]:
    declarations = {path for path in paths if path.parts[0] != "tools"}
    emulations = {path for path in declarations if path.stem == "emulation"}
    emulating = emulations | _reached(emulations, arrows)
    loaded = {path for path in declarations if path.stem in ("device_class", "options")}
    wiring = loaded | (declarations - emulating)
    wiring |= _reached(wiring, arrows)
    return {path: Path(path.parts[2]).stem for path in paths - declarations} | {
        path: DECLARATION_LAYERS.get(path.stem, "wiring" if path in wiring else "run")
        for path in declarations
    }


def _c_faults(arrows: list[Arrow]) -> Iterator[str]:
    for arrow in arrows:
        source, target = arrow.source.parts[0], arrow.target.parts[0]
        if target not in {source, "third_party", *C_LAYERS[source]}:
            yield f"{arrow}: {source}/ may not include {target}/"


def _tool_faults(modules: dict[str, Path], arrows: list[Arrow]) -> Iterator[str]:
    heights = {part: height for height, row in enumerate(TOOL_LAYERS) for part in row}
    parts = _tool_parts(set(modules.values()), arrows)
    if unplaced := sorted(set(parts.values()) - heights.keys()):
        yield f"tools/layers.py: give a layer to {', '.join(unplaced)}"
        return
    for arrow in arrows:
        source, target = parts[arrow.source], parts[arrow.target]
        if heights[target] > heights[source]:
            yield f"{arrow}: {source} may not import {target}, which is above it"


def _cycles(arrows: list[Arrow], unit_of: Callable[[Path], Path]) -> Iterator[str]:
    """One cycle between the units, if there is any, with an arrow for each of its steps."""
    users: dict[Path, dict[Path, Arrow]] = defaultdict(dict)
    for arrow in arrows:
        if (source := unit_of(arrow.source)) != (target := unit_of(arrow.target)):
            users[target].setdefault(source, arrow)
    try:
        graphlib.TopologicalSorter(users).prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1]
        steps = [users[target][source] for source, target in itertools.pairwise(cycle)]
        yield "\n  ".join([f"a cycle: {' -> '.join(map(str, cycle))}", *map(str, steps)])


def faults(root: Path) -> Iterator[str]:
    includes = list(_includes(root))
    yield from _c_faults(includes)
    yield from _cycles(includes, lambda path: path.parent)

    tool = _importable(root, root / "tools", "lionpy/**/*.py")
    tool |= _importable(root, root, "drivers/**/*.py")
    imports = list(_imports(root, tool))
    yield from _tool_faults(tool, imports)
    yield from _cycles(imports, lambda path: path)
    yield from _cycles(imports, lambda path: Path(*path.parts[:3]))

    on_board: dict[str, Path] = {}
    for folder in sorted(root.glob("modules/*/")):
        on_board |= _importable(root, folder, "**/*.pyi") | _importable(root, folder)
    run = [each for each in _imports(root, on_board) if each.source.suffix == ".py"]
    among_modules = [each for each in (*includes, *run) if each.target.parts[0] == "modules"]
    yield from _cycles(among_modules, lambda path: Path(*path.parts[:2]))


if __name__ == "__main__":
    found = list(faults(ROOT))
    print("\n".join([*found, f"layers: {len(found)} faults"]))
    sys.exit(bool(found))
