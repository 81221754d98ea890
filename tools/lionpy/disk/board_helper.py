"""Has a board do what the host's tools cannot: it runs apps/disk-helper/main.py."""

import json
import shutil
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import BinaryIO, cast

from lionpy.disk.volume import Volume
from lionpy.messages import UserError
from lionpy.places import ROOT, scratch


class BoardFailure(UserError):
    """What the board said. Only the caller knows what the user calls the image."""


def talk_to_board(
    volume: Volume, action: str, converse: Callable[[BinaryIO], None], flags: Sequence[str]
) -> None:
    """Be the helper's peer. `flags` choose the kernel."""
    with scratch() as app, socket.create_server(("127.0.0.1", 0)) as listener:
        shutil.copy(ROOT / "apps/disk-helper/main.py", app / "main.py")
        (app / "task.json").write_text(json.dumps([action, listener.getsockname()[1]]))
        read_only = json.dumps(action in ("list", "extract"))
        disk = f"readonly = {read_only}, partition = {json.dumps(volume.number or 'auto')}"
        system = f'[apps.disk]\nsource = "."\nnetwork = true\ndisk = {{ {disk} }}'
        (app / "system.toml").write_text(system)

        def accept() -> None:
            with listener.accept()[0] as peer, peer.makefile("rwb") as stream:
                converse(cast(BinaryIO, stream))

        with ThreadPoolExecutor() as pool:
            conversation = pool.submit(accept)
            command = [sys.executable, "-m", "lionpy", "run", str(app), *flags]
            command += ["--disk", str(volume.image.absolute())]
            try:
                done = subprocess.run(command, input="", stdout=subprocess.PIPE, text=True)
            finally:
                listener.shutdown(socket.SHUT_RDWR)
            if done.returncode == 0:
                conversation.result()
                return
            if isinstance(failure := conversation.exception(), UserError):
                raise failure
    raise BoardFailure(done.stdout.strip() or "the board failed")


def entries(stream: BinaryIO) -> Iterator[tuple[str, int | None, int]]:
    """Each name that the board sends, with its size, or None for a folder, and its time."""
    for line in stream:
        name, size, modified_s = json.loads(line)
        if {"", ".", ".."} & set(name.split("/")):
            raise UserError(f"the image holds a name that is not safe to use: {name!r}")
        yield name, size, modified_s


def send_files(files: Mapping[str, Path | None], stream: BinaryIO) -> None:
    """A name with no path is sent as a folder's is."""
    for name, path in files.items():
        size = path.stat().st_size if path and path.is_file() else None
        if name:
            stream.write(json.dumps([name, size], ensure_ascii=False).encode() + b"\n")
        if path and size:
            with path.open("rb") as file:
                shutil.copyfileobj(file, stream)
