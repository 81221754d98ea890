"""What is particular to lionpy. `app`, `board` and `kernel` say where this program runs."""

import _lions_app

app, board, kernel = _lions_app.identity()


def __getattr__(name: str) -> object:
    """After `import lions`, a submodule loads when it is first used."""
    if name not in ("block", "fs", "net", "timer"):
        raise AttributeError(f"module 'lions' has no attribute '{name}'")
    return __import__(f"lions.{name}", None, None, (name,))
