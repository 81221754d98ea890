"""U-Boot's own programs, which make its images and device trees."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from lionpy.messages import UserError
from lionpy.places import program
from lionpy.system.bundle import release_time_s


def _run(command: list[str], folder: Path, files: Sequence[int] = ()) -> None:
    done = subprocess.run(
        command,
        cwd=folder,
        env=os.environ | {"SOURCE_DATE_EPOCH": str(release_time_s())},
        pass_fds=files,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode != 0:
        raise UserError(f"{Path(command[0]).name} failed: {done.stderr.strip()}")


def _dtc() -> str:
    return program("dtc", package="device-tree-compiler")


def run_dtc(folder: Path, *arguments: str) -> None:
    _run([_dtc(), *arguments], folder)


def run_mkimage(folder: Path, *arguments: str, files: Sequence[int] = ()) -> None:
    """`arguments` may name `files` by their descriptors."""
    path = program("mkimage", package="u-boot-tools")
    _dtc()  # which it runs
    _run([path, *arguments], folder, files)
