"""Replaces a file so that a power cut leaves either the old one or the new."""

import os


def save(path: str, data: bytes) -> None:
    draft = f"{path}.new"
    with open(draft, "wb") as file:
        file.write(data)
    os.rename(draft, path)
    os.sync()
