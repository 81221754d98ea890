"""What `--uart PORT=END` may say after its equals sign."""

import re
from typing import Literal, NamedTuple

FORMS = "write pty, loopback, tcp:PORT to listen, tcp:HOST:PORT to connect, or an adapter's path"


class Destination(NamedTuple):
    kind: Literal["pty", "loopback", "listen", "connect", "adapter"]
    place: str = ""  # a host or a path
    tcp_port: int = 0


def parse_destination(text: str) -> Destination:
    if text == "pty":
        return Destination("pty")
    if text == "loopback":
        return Destination("loopback")
    if text.startswith(("/", "./", "../")):
        return Destination("adapter", text)
    if not (found := re.fullmatch(r"tcp:(?:(.+):)?([0-9]{1,5})", text)):
        raise ValueError(f'a port cannot lead to "{text}"', FORMS)
    host, tcp_port = found[1], int(found[2])
    if tcp_port > 65535 or (host and not tcp_port):
        raise ValueError(f"there is no TCP port {tcp_port}", "write one from 1 to 65535")
    if host:
        return Destination("connect", host.strip("[]"), tcp_port)
    return Destination("listen", "127.0.0.1", tcp_port)
