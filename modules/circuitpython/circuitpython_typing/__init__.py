"""The names with which Adafruit's libraries annotate, wherever they are not on CircuitPython.

Adafruit's own package of this name needs CPython. Annotations are never evaluated here, so every
name can stand for `object`.
"""


def __getattr__(name: str) -> type:
    if not name[:1].isupper():
        raise AttributeError(f"module 'circuitpython_typing' has no attribute '{name}'")
    return object
