"""Compresses a site's text when its image is built, so that the board never has to."""

import gzip
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

# Smaller files fit in one frame as they are.
BYTES_MIN = 1100
ENDINGS = set(
    """
    .atom .css .csv .htm .html .ico .js .json .map .md .mjs .otf .rss .svg .ttf .txt .wasm
    .webmanifest .xhtml .xml
    """.split()
)


def with_gzipped(
    files: Mapping[str, Path | bytes], folders: Iterable[str]
) -> dict[str, Path | bytes]:
    """Add NAME.gz for each file of text in `folders` that has none, where that saves a tenth."""
    tops = [PurePosixPath(folder) for folder in folders]
    result: dict[str, Path | bytes] = dict(files)
    for name, path in files.items():
        place = PurePosixPath(name)
        if place.suffix.lower() not in ENDINGS or not any(map(place.is_relative_to, tops)):
            continue
        if isinstance(path, Path) and path.is_file() and f"{name}.gz" not in files:
            plain = path.read_bytes()
            packed = gzip.compress(plain, mtime=0) if len(plain) >= BYTES_MIN else plain
            if len(packed) < len(plain) * 0.9:
                result[f"{name}.gz"] = packed
    return result
