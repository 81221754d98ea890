"""Finds the board's Python modules. Each folder of modules/ is a top from which they import."""

from pathlib import Path

from lionpy.places import ROOT


def module_folders() -> list[Path]:
    return sorted(ROOT.glob("modules/*/"))


def machine_folders() -> dict[str, Path]:
    """The C of `machine` for one class of device each. Only an app with that part links it."""
    return {path.parent.name: path.parent for path in sorted(ROOT.glob("modules/machine/*/*.c"))}


def module_files(pattern: str) -> dict[Path, Path]:
    """The files that match in any of the folders, by the path at which the board has each."""
    found = {path.relative_to(top): path for top in module_folders() for path in top.glob(pattern)}
    return dict(sorted(found.items()))
