"""Turns what is wrong with a system file into a message with its line and a fix."""

import contextlib
import difflib
import json
import re
import tomllib
import typing
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from lionpy.messages import UserError
from lionpy.system.schema import Network, SystemFile
from lionpy.system.table import Table

Place = tuple[str | int, ...]

_TYPES = {
    "bool_type": "true or false, with no quotes",
    "string_type": "text in quotes",
    "int_type": "a whole number",
    "list_type": "a list in [brackets]",
    "dict_type": "a table",
    "model_type": "a table, such as { key = value }",
}
_EXAMPLES = {
    "apps": 'add an app: a line [apps.NAME], and below it source = "FOLDER"',
    "source": 'add source = "FOLDER", the folder that holds its main.py',
}


class Problem(NamedTuple):
    place: Place
    what: str
    fix: str


def dotted(place: Place) -> str:
    return ".".join(part for part in place if isinstance(part, str))


def nearest(wrong: str, choices: Iterable[str]) -> str:
    valid = list(choices)
    if close := difflib.get_close_matches(wrong.lower(), valid, n=1):
        return f'did you mean "{close[0]}"?'
    return f"choose from: {', '.join(valid)}"


def _tables_in(annotation: object) -> list[type[Table]]:
    if isinstance(annotation, type) and issubclass(annotation, Table):
        return [annotation]
    return [table for inner in typing.get_args(annotation) for table in _tables_in(inner)]


def _keys_at(place: Place) -> list[str]:
    table: type[Table] = SystemFile
    parts = iter(place)
    for part in parts:
        annotation = table.model_fields[str(part)].annotation
        if {typing.get_origin(each) for each in (annotation, *typing.get_args(annotation))} & {
            dict,
            list,
        }:
            next(parts, None)  # a name or an index
        table = _tables_in(annotation)[0]
    return [field.alias or name for name, field in table.model_fields.items()]


def _fix_for_key(key: str, table: Place) -> str:
    if len(table) == 2 and key in ("budget", "period"):
        return f"it belongs to the processor: cpu = {{ {key} = ... }}"
    if table and key in SystemFile.model_fields:
        return "move it to the top of the file, above every [table]"
    if len(table) == 2 and table[0] == "apps" and key in Network.model_fields:
        return f"it belongs to the network: network = {{ {key} = ... }}"
    return nearest(key, _keys_at(table))


def syntax_fix(complaint: str, line: str) -> str:
    if re.search(r"=\s*(True|False)\b", line):
        return "write true and false in lower case"
    if "\\" in line:
        return "write paths with /"
    if line.count("{") > line.count("}"):
        return "keep a { table } on one line, or give it a [heading] of its own"
    if "twice" in complaint or "overwrite" in complaint:
        return "write each table and each key only once"
    return 'write key = value, with text in "straight quotes"'


def from_validation(error: ValidationError) -> Problem:
    # A misspelt key is also a missing one, and the misspelling is the better news.
    first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    place = tuple(part for part in first["loc"] if part != "[key]")
    key, kind = str(place[-1]), first["type"]
    if kind == "extra_forbidden":
        return Problem(place, f'unknown key "{dotted(place)}"', _fix_for_key(key, place[:-1]))
    if kind == "missing":
        fix = f"add {key}" if place[0] == "drivers" else _EXAMPLES.get(key, f"add {key}")
        return Problem(place, f'"{dotted(place)}" is missing', fix)
    given = f"{dotted(place)}: {json.dumps(first['input'], default=str, ensure_ascii=False)[:80]}"
    if kind == "value_error":
        what, fix = first["ctx"]["error"].args
        return Problem(place, f"{given} {what}", fix)
    if kind == "literal_error":
        choices = first["ctx"]["expected"].replace("'", '"')
        return Problem(place, f"{given} is not supported", f"write {choices}")
    if kind in _TYPES:
        return Problem(place, f"{given} is of the wrong type", f"write {_TYPES[kind]}")
    return Problem(place, f"{given} is not valid", first["msg"].replace("Input should be", "write"))


def _depth(data: Any, place: Place) -> int:
    """How many of the place's keys the data has."""
    for depth, part in enumerate(place):
        if isinstance(part, int) and isinstance(data, dict):  # One table stood for a list.
            continue
        if part not in (
            range(len(data)) if isinstance(data, list) else data if isinstance(data, dict) else ()
        ):
            return depth
        data = data[part]
    return len(place)


def line_of(text: str, place: Place) -> int:
    """tomllib keeps no positions. So: the first statement after which the key is there."""
    lines = text.split("\n")
    wanted = _depth(tomllib.loads(text), place)
    statement_start = 1
    for count in range(1, len(lines) + 1):
        with contextlib.suppress(tomllib.TOMLDecodeError):  # in the middle of a long value
            if _depth(tomllib.loads("\n".join(lines[:count])), place) == wanted:
                break
            statement_start = count + 1
    return statement_start


class SystemFileError(UserError):
    def __init__(self, path: Path, text: str, line: int, what: str, fix: str) -> None:
        source = text.split("\n")[line - 1][:200]
        super().__init__(f"{path}:{line}: error: {what}\n    {line} | {source}\n  fix: {fix}")
