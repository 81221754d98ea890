"""Turns what is wrong with a system file, or a board's, into a message with its line and a fix."""

import contextlib
import copy
import difflib
import json
import re
import tomllib
import typing
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

from pydantic import ValidationError

from lionpy.messages import UserError
from lionpy.system.table import Table
from lionpy.system.values import KIB, format_size

FILE_BYTES_MAX = 32 * KIB

Place = tuple[str | int, ...]
# A better fix than the usual one for a key that is unknown or missing, if there is one.
Advice = Callable[[Place], str | None]
AnyTable = TypeVar("AnyTable", bound=Table)

_TYPES = {
    "bool_type": "true or false, with no quotes",
    "string_type": "text in quotes",
    "int_type": "a whole number",
    "list_type": "a list in [brackets]",
    "dict_type": "a table",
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


def _table_at(table: type[Table], place: Place) -> type[Table]:
    parts = iter(place)
    for part in parts:
        annotation = table.model_fields[str(part)].annotation
        if {typing.get_origin(each) for each in (annotation, *typing.get_args(annotation))} & {
            dict,
            list,
        }:
            next(parts, None)  # a name or an index
        table = _tables_in(annotation)[0]
    return table


def _keys_of(table: type[Table]) -> list[str]:
    return [field.alias or name for name, field in table.model_fields.items()]


def _table_fix(table: type[Table]) -> str:
    keys = _keys_of(table)
    fields = zip(keys, table.model_fields.values(), strict=True)
    needed = [key for key, field in fields if field.is_required()] or keys[:1]
    example = ", ".join(f"{key} = ..." for key in needed)
    return f"write a table, such as {{ {example} }}; its keys are {', '.join(keys)}"


def _syntax_fix(complaint: str, line: str) -> str:
    if re.search(r"=\s*(True|False)\b", line):
        return "write true and false in lower case"
    if "\\" in line:
        return "write paths with /"
    if line.count("{") > line.count("}"):
        return "keep a { table } on one line, or give it a [heading] of its own"
    if "twice" in complaint or "overwrite" in complaint:
        return "write each table and each key only once"
    return 'write key = value, with text in "straight quotes"'


def _from_validation(
    error: ValidationError, table: type[Table], top: Place, advice: Advice
) -> Problem:
    # A misspelt key is also a missing one, and the misspelling is the better news.
    first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    inner = tuple(part for part in first["loc"] if part != "[key]")
    place = (*top, *inner)
    key, kind = str(place[-1]), first["type"]
    if kind == "extra_forbidden":
        fix = advice(place) or nearest(key, _keys_of(_table_at(table, inner[:-1])))
        return Problem(place, f'unknown key "{dotted(place)}"', fix)
    if kind == "missing":
        return Problem(place, f'"{dotted(place)}" is missing', advice(place) or f"add {key}")
    given = f"{dotted(place)}: {json.dumps(first['input'], default=str, ensure_ascii=False)[:80]}"
    if kind == "value_error":
        what, fix = first["ctx"]["error"].args
        return Problem(place, f"{given} {what}", fix)
    if kind == "literal_error":
        choices = first["ctx"]["expected"].replace("'", '"')
        return Problem(place, f"{given} is not supported", f"write {choices}")
    if kind == "model_type":
        return Problem(place, f"{given} is of the wrong type", _table_fix(_table_at(table, inner)))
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


def _line_of(text: str, place: Place) -> int:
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


class TomlFile:
    """A file that the user wrote, with its text kept to quote from."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if path.stat().st_size > FILE_BYTES_MAX:
            raise UserError(f"{path} is larger than the limit of {format_size(FILE_BYTES_MAX)}")
        try:
            self._text = path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise UserError(f"{path} is not UTF-8 text; save it as UTF-8") from None
        self.data = self._parse()
        self._origins: dict[Place, Place] = {}

    def _parse(self) -> dict[str, Any]:
        text = self._text
        try:
            return tomllib.loads(text)
        except RecursionError:
            raise UserError(f"{self.path} nests its values too deeply") from None
        except tomllib.TOMLDecodeError as error:
            what, _, position = str(error).partition(" (at ")
            line = re.match(r"line (\d+)", position)
            number = int(line[1]) if line else text.rstrip("\n").count("\n") + 1
            fix = _syntax_fix(what, text.split("\n")[number - 1])
            raise SystemFileError(self.path, text, number, f"not valid TOML: {what}", fix) from None

    def rearranged(self, data: dict[str, Any], origins: dict[Place, Place]) -> Self:
        """`origins` says, of each key that has moved in `data`, where the text has it."""
        moved = copy.copy(self)
        moved.data, moved._origins = data, origins
        return moved

    def _place_in_text(self, place: Place) -> Place:
        for key, origin in self._origins.items():
            if place[: len(key)] == key:
                return (*origin, *place[len(key) :])
        return place

    def refusal(self, problem: Problem) -> SystemFileError:
        line = _line_of(self._text, self._place_in_text(problem.place))
        return SystemFileError(self.path, self._text, line, problem.what, problem.fix)

    def validate(
        self,
        table: type[AnyTable],
        data: object,
        place: Place = (),
        advice: Advice = lambda _: None,
    ) -> AnyTable:
        """`data` is what the file has at `place`."""
        try:
            return table.model_validate(data)
        except ValidationError as error:
            raise self.refusal(_from_validation(error, table, place, advice)) from None
