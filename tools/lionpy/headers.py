"""Reads constants and layouts from C, so that each is stated once.

    QUEUE = Header("lib/net_queue.h")
    QUEUE.number("NET_BUFFER_BYTES")
    QUEUE.structure("struct net_ring").size_with(256)

A header is read with all that it includes in quotes. It is not preprocessed, so what the tool asks
for must not depend on an #if. Constants are cheap enough to read while a module is imported. A
layout takes a tenth of a second the first time that a machine meets it, and is then in the cache.
"""

import ast
import contextlib
import functools
import hashlib
import io
import os
import re
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import _cffi_backend

from lionpy.messages import UserError
from lionpy.places import ROOT, cache, scratch

_STRING_OR_COMMENT = re.compile(
    r"""(?P<string>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|/\*.*?\*/|//[^\n]*""", re.DOTALL
)
_NOT_DECLARED = re.compile(r"""#.*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""")  # Each may hold a brace.
_NAME = re.compile(r"\b(?:struct )?[A-Za-z_]\w*")
_INTEGER = re.compile(r"\b(0[xX][0-9a-fA-F]+|\d+)[uUlL]*\b")


class Pointer(int):
    """An address in a PD. It goes into a structure as a C pointer."""


@functools.cache
def _without_comments(text: str) -> str:
    return _STRING_OR_COMMENT.sub(lambda each: each["string"] or "\n" * each[0].count("\n"), text)


def code_of(path: Path) -> str:
    """A file of C without its comments. Every line stays where it was."""
    return _without_comments(path.read_text(errors="replace"))


def with_includes(path: Path, folders: Sequence[Path] = ()) -> list[Path]:
    """The file, and all that it includes in quotes. `folders` is searched after lionpy's own."""
    found = [path]
    for file in found:
        for name in re.findall(r'#\s*include\s*"(.+)"', code_of(file)):
            places = (Path(os.path.abspath(top / name)) for top in (file.parent, ROOT, *folders))
            if (included := next(filter(Path.is_file, places), None)) and included not in found:
                found.append(included)
    return found


def _statements(code: str) -> Iterator[str]:
    """Those outside any braces, each on one line. Functions' definitions are passed over."""
    start = depth = 0
    for mark in re.finditer(r"[{};]", code):
        depth += (mark[0] == "{") - (mark[0] == "}")
        if depth == 0:
            statement = " ".join(code[start : mark.end()].split())
            if mark[0] == ";":
                yield statement
            if mark[0] == ";" or re.match(r"(?!typedef)[^{]*\) ?\{", statement):
                start = mark.end()


def _decimal(literal: re.Match[str]) -> str:
    return str(int(re.sub(r"^0(?=\d)", "0o", literal[1]), 0))


def _enumerators(statement: str) -> dict[str, str]:
    """Each with the expression of its value."""
    found, following = {}, "0"
    if body := re.match(r"(?:typedef )?enum\b[^{]*\{(.*)\}", statement):
        for member in filter(str.strip, body[1].split(",")):
            name, _, value = map(str.strip, member.partition("="))
            found[name], following = value or following, f"{name} + 1"
    return found


@functools.cache
def _declared_in(code: str) -> tuple[dict[str, str], dict[str, str]]:
    """The expression of each constant, and the definition of each type."""
    code = code.replace("\\\n", " ")
    constants = dict(re.findall(r"#\s*define (\w+)[ \t]+(.*\S)", code))
    types = {}
    for statement in _statements(_NOT_DECLARED.sub("", code)):
        constants |= _enumerators(statement)
        if named := re.fullmatch(r"typedef .*\b(\w+)(?:\[[^]]*\])?;", statement):
            types[named[1]] = statement
        if tagged := re.match(r"(?:typedef )?(struct \w+) ?\{", statement):
            types[tagged[1]] = statement
    return constants, types


class Header:
    def __init__(self, path: str | Path, folders: Sequence[Path] = ()) -> None:
        """`path` is whole, or starts at lionpy's root. `folders` is where else it includes from."""
        self.path = ROOT / path
        self._folders = folders

    @functools.cached_property
    def _declared(self) -> tuple[Mapping[str, str], Mapping[str, str]]:
        if not self.path.is_file():
            raise UserError(f"there is no header {self.path}")
        files = [_declared_in(code_of(each)) for each in with_includes(self.path, self._folders)]
        constants, types = (ChainMap(*tables) for tables in zip(*files, strict=True))
        return constants, types

    def _look_up(self, table: Mapping[str, str], name: str) -> str:
        if name not in table:
            raise UserError(f"{self.path} does not define {name}")
        return table[name]

    def number(self, name: str) -> int:
        """The value of a #define, or of a member of an enum. It may be reckoned from others."""
        text = _INTEGER.sub(_decimal, self._look_up(self._declared[0], name))
        if re.fullmatch(r"[-+*/%<>|&^~()\w\s]+", text):
            text = _NAME.sub(lambda other: f"({self.number(other[0])})", text)
            with contextlib.suppress(SyntaxError, TypeError, ArithmeticError):
                return int(eval(text.replace("/", "//")))  # It has only digits and operators now.
        raise UserError(f"{name} in {self.path} is not an integer")

    def text(self, name: str) -> str:
        """The value of a #define that is a string."""
        return str(ast.literal_eval(self._look_up(self._declared[0], name)))

    def enum(self, type_name: str, prefix: str = "") -> dict[str, int]:
        """Its members, with names as a system file has them: RESTART_ON_FAILURE is on-failure."""
        members = _enumerators(self._look_up(self._declared[1], type_name))
        return {
            name.removeprefix(prefix).lower().replace("_", "-"): self.number(name)
            for name in members
        }

    def structure(self, type_name: str) -> "Structure":
        """`type_name` is a typedef's name, or "struct NAME"."""
        return Structure(self.path, type_name, self)

    def definitions(self, type_name: str) -> list[str]:
        """Plain C that defines a type, after the types that it holds. Constants become numbers."""
        constants, types = self._declared
        statement = self._look_up(types, type_name)
        if other := re.search(r"_Alignas|__attribute__", statement):
            raise UserError(f"cannot lay out {type_name} in {self.path}, which uses {other[0]}")
        names = re.findall(r"\b(?:struct \w+\b(?! ?\*)|\w+)", statement)
        held = [name for name in names if types.get(name, statement) != statement]
        own = _enumerators(statement)

        def plain(name: re.Match[str]) -> str:
            if name[0] in constants and name[0] not in own:
                return str(self.number(name[0]))
            return "" if name[0] == "_Atomic" else name[0]

        before = [line for name in held for line in self.definitions(name)]
        return list(dict.fromkeys([*before, _NAME.sub(plain, statement)]))


@dataclass(frozen=True)
class Structure:
    """The host and every board are little-endian with 64-bit pointers, so their layouts agree."""

    path: Path  # of its header
    name: str
    _header: Header = field(compare=False, repr=False)

    def _as_module(self, definitions: str) -> str:
        """The source of a module whose `ffi` knows the layout, and that needs no parser of C."""
        import cffi.recompiler  # slow to import

        ffi, source = cffi.FFI(), io.StringIO()
        try:
            ffi.cdef(definitions)
        except cffi.CDefError as error:
            raise UserError(f"cannot lay out {self.name} in {self.path}: {error}") from None
        cffi.recompiler.make_py_source(ffi, "layout", source)
        return source.getvalue()

    @functools.cached_property
    def _ffi(self) -> Any:
        definitions = "\n".join(self._header.definitions(self.name))
        digest = hashlib.sha256(definitions.encode()).hexdigest()[:16]
        path = cache("layouts", _cffi_backend.__version__) / f"{digest}.py"
        if not path.exists():
            with scratch() as work:
                (work / path.name).write_text(self._as_module(definitions))
                (work / path.name).rename(path)
        names: dict[str, Any] = {}
        exec(path.read_text(), names)
        return names["ffi"]

    @property
    def size(self) -> int:
        return int(self._ffi.sizeof(self.name))

    @property
    def fields(self) -> list[str]:
        return [name for name, _ in self._ffi.typeof(self.name).fields]

    def offset(self, field_name: str) -> int:
        return int(self._ffi.offsetof(self.name, field_name))

    def size_with(self, count: int) -> int:
        """Of one that ends in an array with no length, when that holds `count` items."""
        return int(self._ffi.offsetof(self.name, self.fields[-1], count))

    def _with_pointers(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._with_pointers(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._with_pointers(item) for item in value]
        return self._ffi.cast("void *", value) if isinstance(value, Pointer) else value

    def pack(self, values: dict[str, Any]) -> bytes:
        """Fields that are left out are zero."""
        try:
            filled = self._ffi.new(f"{self.name} *", self._with_pointers(values))
        except KeyError as error:
            raise UserError(f"{self.name} in {self.path} has no field {error}") from None
        except (TypeError, IndexError, OverflowError) as error:
            raise UserError(f"cannot fill in {self.name} of {self.path}: {error}") from None
        return bytes(self._ffi.buffer(filled))

    def _plain(self, value: Any) -> Any:
        if not isinstance(value, self._ffi.CData):
            return value
        kind = self._ffi.typeof(value)
        if kind.kind == "struct":
            return {name: self._plain(getattr(value, name)) for name, _ in kind.fields}
        if kind.kind == "pointer":
            return Pointer(self._ffi.cast("uintptr_t", value))
        if self._ffi.sizeof(kind.item) == 1:
            return bytes(self._ffi.buffer(value))
        return list(value if kind.item.kind == "primitive" else map(self._plain, value))

    def unpack(self, data: bytes) -> dict[str, Any]:
        """The fields of the one that `data` starts with. An array of bytes comes as bytes."""
        copy = self._ffi.new(f"{self.name} *")
        self._ffi.buffer(copy)[:] = data[: self.size]
        return dict(self._plain(copy[0]))
