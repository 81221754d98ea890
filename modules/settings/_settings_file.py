"""Reads a file of settings. The parser is in C, for apps in either language."""

import errno

import _lions_settings

TOP = ""  # the name of the table that comes before all others


def read_tables(
    path: str, *, top_only: bool, is_expected: bool = False
) -> dict[str, dict[str, str]]:
    """A file that is absent is empty. An error never quotes the file, which may hold secrets."""
    try:
        with open(path, "rb") as file:
            entries = _lions_settings.parse(file.read(_lions_settings.BYTES_MAX + 1), not top_only)
    except OSError as error:
        if error.errno != errno.ENOENT:
            raise
        if is_expected:
            _lions_settings.report_missing(path)
        entries = ""
    except ValueError as error:
        line, what = error.args
        raise ValueError(f"{path}:{line}: {what}" if line else f"{path}: {what}") from None
    table: dict[str, str] = {}
    tables = {TOP: table}
    for entry in entries.split("\0")[:-1]:
        if entry.startswith("["):
            table = tables[entry[1:]] = {}
        else:
            name, _, value = entry.partition("=")
            table[name] = value
    return tables


def read(path: str, *, is_expected: bool = False) -> dict[str, str]:
    return read_tables(path, top_only=True, is_expected=is_expected)[TOP]
