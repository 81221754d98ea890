"""What libraries expect of any `platform` module, and MicroPython's lacks."""


def python_implementation() -> str:
    return "MicroPython"
