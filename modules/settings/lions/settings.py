"""Settings from a file on the board's own card, for a program whose system file has no `env_file`.

settings.load("/disk/settings.toml")
"""

import os

from _settings_file import read


def load(path: str) -> dict[str, str]:
    """Put the file's settings into `os.environ`, and return them. A missing file has none."""
    found = read(path)
    os.environ.update(found)
    return found
