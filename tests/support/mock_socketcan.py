"""Runs a script whose CAN socket is an inherited one. Arguments: DESCRIPTOR SCRIPT ARGUMENTS...

An interface named anything but "mock0" does not exist. No interface of the host is touched.
"""

import errno
import os
import runpy
import socket
import sys


class Socket(socket.socket):
    def __init__(self, family=-1, *rest, **keywords):
        self._is_can = family == socket.AF_CAN
        if self._is_can:
            super().__init__(fileno=DESCRIPTOR)
        else:
            super().__init__(family, *rest, **keywords)

    def bind(self, address):
        if not self._is_can:
            super().bind(address)
        elif address != ("mock0",):
            raise OSError(errno.ENODEV, os.strerror(errno.ENODEV))


if __name__ == "__main__":
    DESCRIPTOR, sys.argv, socket.socket = int(sys.argv[1]), sys.argv[2:], Socket
    runpy.run_path(sys.argv[0], run_name="__main__")
