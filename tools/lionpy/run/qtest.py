"""QEMU's qtest protocol, by which the tool reaches the board's bus and its input pins."""

import socket
import threading


class Qtest:
    def __init__(self, link: socket.socket) -> None:
        self.link = link  # to QEMU; or to the hosted kernel, while that has QEMU's
        self.lock = threading.RLock()

    def _reply(self) -> str:
        """Byte by byte, so as to take nothing that the hosted kernel should read."""
        line = b""
        while not line.endswith(b"\n"):
            if not (byte := self.link.recv(1)):
                raise ConnectionResetError
            line += byte
        return line.decode()

    def ask(self, command: str) -> int:
        with self.lock:
            self.link.sendall(f"{command}\n".encode())
            while (words := self._reply().split())[0] == "IRQ":
                pass
        assert words[0] == "OK", words
        return int(words[1], 16) if len(words) > 1 else 0

    def forget_replies(self) -> None:
        """Skip what QEMU still owed to an earlier user of the link."""
        self.link.sendall(b"endianness\n")
        while self._reply() != "OK little\n":
            pass
