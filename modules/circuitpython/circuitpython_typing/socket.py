"""The names with which Adafruit's libraries annotate sockets."""

import circuitpython_typing

__getattr__ = circuitpython_typing.__getattr__
