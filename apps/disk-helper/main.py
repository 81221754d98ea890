"""The board's side of `lionpy disk`. Each file passes as a line of JSON and then its bytes."""

import errno
import json
import os
import shutil
import socket
import sys

from lions import block, fs

HOST = "10.0.2.2"
ROOT = "/disk/"
PASSING_NAME = "lionpy.new"
FOLDER_MODE = 0o40000
CHUNK_BYTES = 65536


def send(host: "socket.SocketIO", folder: str, *, with_data: bool) -> None:
    for child in os.listdir(ROOT + folder):
        name = folder + child
        status = os.stat(ROOT + name)
        size = None if status[0] & FOLDER_MODE else status[6]
        host.write(json.dumps([name, size, status[8]]).encode() + b"\n")
        if size is None:
            send(host, name + "/", with_data=with_data)
        elif with_data:
            with open(ROOT + name, "rb") as file:
                while data := file.read(CHUNK_BYTES):
                    host.write(data)


def receive(host: "socket.SocketIO", *, may_replace: bool) -> None:
    while line := host.readline():
        name, size = json.loads(line)
        if size is None:
            if not (may_replace and os.path.isdir(ROOT + name)):
                os.mkdir(ROOT + name)
        elif not may_replace:
            receive_file(host, name, size, "xb")
        else:
            try:  # If the disk is full, the file that was there must stay.
                receive_file(host, PASSING_NAME, size, "wb")
                os.rename(ROOT + PASSING_NAME, ROOT + name)
            finally:
                if os.path.exists(ROOT + PASSING_NAME):
                    os.remove(ROOT + PASSING_NAME)


def receive_file(host: "socket.SocketIO", name: str, size: int, mode: str) -> None:
    with open(ROOT + name, mode) as file:
        for done in range(0, size, CHUNK_BYTES):
            file.write(host.read(min(CHUNK_BYTES, size - done)))


def remove(host: "socket.SocketIO") -> None:
    names = [json.loads(line)[0] for line in iter(host.readline, b"")]
    for name in names:
        if not os.path.exists(ROOT + name):
            sys.exit(f"there is no /{name}")
    for name in names:
        if os.path.isdir(ROOT + name):
            shutil.rmtree(ROOT + name)
        else:
            os.remove(ROOT + name)


def main() -> None:
    with open("task.json") as task:
        action, port = json.load(task)
    if action == "format":
        fs.format(block.Device(), "littlefs")
    fs.mount(block.Device(), ROOT.rstrip("/"))
    with socket.socket() as connection:
        connection.connect((HOST, port))
        host = connection.makefile("rwb", 0)
        if action in ("list", "extract"):
            send(host, "", with_data=action == "extract")
        elif action == "remove":
            remove(host)
        else:
            receive(host, may_replace=action == "put")


try:
    main()
except OSError as error:
    if error.errno == errno.ENOSPC:
        sys.exit("the files do not fit")
    sys.exit(error.args[1] if len(error.args) > 1 else str(error))
