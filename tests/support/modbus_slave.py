"""A Modbus slave made of libmodbus, which comes with mbpoll. It is a process, so it can be frozen.

Arguments: a TCP port or a serial device, and then the values of its registers, from 0.
"""

import ctypes
import signal
import subprocess
import sys

UNIT, BAUD = 1, 9600
POINTER = ctypes.c_void_p


class Mapping(ctypes.Structure):
    _fields_ = (
        ("counts_and_starts", ctypes.c_int * 8),
        ("bits", POINTER * 2),
        ("input_registers", ctypes.POINTER(ctypes.c_uint16)),
        ("holding_registers", ctypes.POINTER(ctypes.c_uint16)),
    )


class ModbusSlave:
    def __init__(self, place):
        self.place, self._process = place, None

    def start(self, *values):
        self.stop()
        command = [sys.executable, "-I", __file__, *map(str, (self.place, *values))]
        self._process = subprocess.Popen(command, stdout=subprocess.PIPE)
        with self._process.stdout:
            assert self._process.stdout.readline() == b"ready\n"

    def freeze(self):
        self._process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._process.send_signal(signal.SIGCONT)

    def stop(self):
        if self._process:
            self._process.kill()
            self._process.wait()


def serve(place, values):
    library = ctypes.CDLL("libmodbus.so.5")
    library.modbus_new_tcp.restype = library.modbus_new_rtu.restype = POINTER
    library.modbus_mapping_new.restype = ctypes.POINTER(Mapping)
    mapping = library.modbus_mapping_new(0, 0, len(values), len(values))
    for index, value in enumerate(values):
        mapping.contents.input_registers[index] = mapping.contents.holding_registers[index] = value
    if is_tcp := place.isdecimal():
        context = POINTER(library.modbus_new_tcp(b"127.0.0.1", int(place)))
        listener = ctypes.c_int(library.modbus_tcp_listen(context, 8))
        assert listener.value >= 0
    else:
        context = POINTER(library.modbus_new_rtu(place.encode(), BAUD, ord("N"), 8, 1))
        assert library.modbus_set_slave(context, UNIT) == library.modbus_connect(context) == 0
        library.modbus_flush(context)
    print("ready", flush=True)
    request = ctypes.create_string_buffer(260)
    while True:
        if is_tcp:
            library.modbus_close(context)
            library.modbus_tcp_accept(context, ctypes.byref(listener))
        while (length := library.modbus_receive(context, request)) >= 0:
            if length:
                library.modbus_reply(context, request, length, mapping)
        library.modbus_flush(context)


if __name__ == "__main__":
    serve(sys.argv[1], [int(value) for value in sys.argv[2:]])
